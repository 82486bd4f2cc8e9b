"""The stock Keras layers that a case may use. Adding one is one `Kind` in its family's module."""

from sixways.cases.layers import conv, dense, rnn
from sixways.cases.layers.dense import EMBEDDING, MERGES
from sixways.cases.layers.kind import Kind
from sixways.cases.layers.rnn import MASKING

CHAINED = [*dense.LAYERS, *conv.LAYERS, *rnn.LAYERS]
KINDS: dict[str, Kind] = {kind.name: kind for kind in (*CHAINED, *MERGES, EMBEDDING, MASKING)}
MODELS = ("Sequential", "Functional")

__all__ = ["CHAINED", "EMBEDDING", "KINDS", "MASKING", "MERGES", "MODELS", "Kind"]
