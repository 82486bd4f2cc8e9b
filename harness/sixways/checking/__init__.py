"""Run a user's own model in the readers: the matrix, entered at "read"."""
