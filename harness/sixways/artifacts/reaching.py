"""TensorFlow ops outside a graph: in a Keras layer or a TFLite Flex op, where a file's path cannot be traced."""

from sixways.artifacts.graphs.risks import ALWAYS, BY_ATTRIBUTE, READS, SAVES

_OPS = {*" ".join(ALWAYS.values()).split(), *BY_ATTRIBUTE, *READS, *SAVES, "CacheDataset", "CacheDatasetV2"}


def reaches_out(op: str) -> bool:
    """Whether some use of this op touches files or the network, or runs Python."""
    return op.removeprefix("Experimental") in _OPS
