"""Keras files, read as data."""
