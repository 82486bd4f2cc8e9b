"""Stored cases. This file makes the folder importable as `sixways._cases`."""
