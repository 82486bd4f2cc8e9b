"""The runtime catalogue, its locks and the workers. This file makes the folder importable as `sixways._images`."""
