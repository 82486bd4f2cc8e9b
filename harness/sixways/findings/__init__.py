"""From failing cells to a few findings: causes, promises, shrinking, expectations and differences."""
