"""Make a model load somewhere else: routes and rewrites, proved by a check."""
