"""The ops that reach outside a model, from the op registries of the catalogue's runtimes."""

from collections.abc import Callable
from typing import Any

from sixways.artifacts.graphs.walk import attribute

ALWAYS = {
    "runs Python code": "PyFunc PyFuncStateless EagerPyFunc",
    "runs a program that cannot be screened": """DatasetFromGraph RemoteFusedGraphExecute MlirPassthroughOp
        XlaCustomCall XlaCustomCallV2""",
    "writes files": """WriteFile DatasetToTFRecord SaveDataset SaveDatasetV2 SnapshotDataset SnapshotDatasetV2
        CreateSummaryFileWriter CreateSummaryDbWriter DumpTensor CalibrationStatisticsSaver""",
    "lists files": "MatchingFiles MatchingFilesDataset ListSnapshotChunksDataset",
    "reads files": """ImmutableConst RecordInput Skipgram CSVDataset CSVDatasetV2 FixedLengthRecordDataset
        FixedLengthRecordDatasetV2 LMDBDataset LoadDataset SqlDataset SnapshotChunkDataset SnapshotDatasetReader
        WholeFileReader WholeFileReaderV2 TextLineReader TextLineReaderV2 FixedLengthRecordReader
        FixedLengthRecordReaderV2 TFRecordReader TFRecordReaderV2 LMDBReader TFRecordDataset TFRecordDatasetV2""",
    "uses the network": """Rpc TryRpc RpcClient RpcCall RpcServer RpcServerStart DistributedSave RegisterDataset
        RegisterDatasetV2 DataServiceDataset DataServiceDatasetV2 DataServiceDatasetV3 DataServiceDatasetV4
        BigQueryReader GenerateBigQueryReaderPartitions GcsConfigureCredentials GcsConfigureBlockCache""",
}
_DOES = {op: does for does, names in ALWAYS.items() for op in names.split()}

# Harmless on the model's own files. The inputs that are paths:
READS = {
    **dict.fromkeys(("Restore", "RestoreV2", "RestoreSlice", "DTensorRestoreV2", "LoadAndRemapMatrix"), (0,)),
    **dict.fromkeys(("ReadFile", "TextLineDataset"), (0,)),
    **dict.fromkeys(("InitializeTableFromTextFile", "InitializeTableFromTextFileV2"), (1,)),
    "GenerateVocabRemapping": (0, 1),
}
# Harmless in a saver, which no load or call runs.
SAVES = frozenset({"Save", "SaveV2", "SaveSlices", "MergeV2Checkpoints"})
RESTORES = frozenset({"Restore", "RestoreV2", "RestoreSlice"})

_STREAMS = (b"", b"stdout", b"stderr", b"log(info)", b"log(warning)", b"log(error)")
_DEBUG = ("DebugIdentity", "DebugIdentityV2", "DebugIdentityV3", "DebugNanCount", "DebugNumericSummary")
BY_ATTRIBUTE: dict[str, tuple[str, Callable[[Any], object], str]] = {
    **dict.fromkeys(_DEBUG, ("debug_urls", lambda value: value.list.s, "sends tensors to a file or a server")),
    **dict.fromkeys(
        ("DecodeProtoV2", "EncodeProto"),
        ("descriptor_source", lambda value: value.s[:8] not in (b"", b"local://", b"bytes://"), "reads files"),
    ),
    "PrintV2": ("output_stream", lambda value: value.s not in _STREAMS, "writes files"),
    "FixedUnigramCandidateSampler": ("vocab_file", lambda value: value.s, "reads files"),
    "XlaCallModule": ("module", lambda value: b"python_cpu_callback" in value.s, "runs Python code"),
}


def risk(node: Any, nodes: dict[str, Any]) -> str:
    """What a node does outside the model wherever it runs, if anything."""
    op = node.op.removeprefix("Experimental")
    if op in BY_ATTRIBUTE:
        name, test, does = BY_ATTRIBUTE[op]
        value = attribute(node, name)
        # In a function, the caller may fill an attribute in.
        return does if test(value) or value.placeholder else ""
    if op in ("CacheDataset", "CacheDatasetV2"):
        given = nodes.get(node.input[1].partition(":")[0]) if len(node.input) > 1 else None
        value = attribute(given, "value") if given is not None and given.op == "Const" else None
        in_memory = (
            value and value.HasField("tensor") and not (value.tensor.tensor_content or any(value.tensor.string_val))
        )
        return "" if in_memory else "writes files"
    return _DOES.get(op, "")
