"""Rewrites of a SavedModel, GraphDef or MetaGraph."""

from sixways.artifacts.rewrites.graphs.batch import fix_batch
from sixways.artifacts.rewrites.graphs.files import reencode
from sixways.artifacts.rewrites.graphs.older import backport
from sixways.artifacts.rewrites.graphs.part import cut, find_cut, placeholder_name
from sixways.artifacts.rewrites.graphs.serving import rename_like, wrap

__all__ = ["backport", "cut", "find_cut", "fix_batch", "placeholder_name", "reencode", "rename_like", "wrap"]
