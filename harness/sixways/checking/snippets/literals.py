"""How each language spells a dtype and a text. Literals are ASCII on one line, so they are safe in line comments."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple


class Dtype(NamedTuple):
    code: str
    c: str
    printf: str  # its arguments, for the element `X`
    go: str
    rust: str
    variant: str  # of the Rust crate's DataType


_COMPLEX = '" %g%+gi", creal(X), cimag(X)'

DTYPES = {
    "float16": Dtype("TF_HALF", "_Float16", '" %g", (double)X', "half", "f16", "Half"),
    "float32": Dtype("TF_FLOAT", "float", '" %g", X', "float32", "f32", "Float"),
    "float64": Dtype("TF_DOUBLE", "double", '" %g", X', "float64", "f64", "Double"),
    "int8": Dtype("TF_INT8", "int8_t", '" %d", X', "int8", "i8", "Int8"),
    "int16": Dtype("TF_INT16", "int16_t", '" %d", X', "int16", "i16", "Int16"),
    "int32": Dtype("TF_INT32", "int32_t", '" %d", X', "int32", "i32", "Int32"),
    "int64": Dtype("TF_INT64", "int64_t", '" %lld", (long long)X', "int64", "i64", "Int64"),
    "uint8": Dtype("TF_UINT8", "uint8_t", '" %u", X', "uint8", "u8", "UInt8"),
    "uint16": Dtype("TF_UINT16", "uint16_t", '" %u", X', "uint16", "u16", "UInt16"),
    "uint32": Dtype("TF_UINT32", "uint32_t", '" %u", X', "uint32", "u32", "UInt32"),
    "uint64": Dtype("TF_UINT64", "uint64_t", '" %llu", (unsigned long long)X', "uint64", "u64", "UInt64"),
    "bool": Dtype("TF_BOOL", "uint8_t", '" %s", X ? "true" : "false"', "bool", "bool", "Bool"),
    "complex64": Dtype("TF_COMPLEX64", "float complex", _COMPLEX, "complex64", "Complex<f32>", "Complex64"),
    "complex128": Dtype("TF_COMPLEX128", "double complex", _COMPLEX, "complex128", "Complex<f64>", "Complex128"),
    "string": Dtype("TF_STRING", "", "", "string", "String", "String"),
}


def _bytes(text: str | bytes) -> bytes:
    return text.encode(errors="surrogateescape") if isinstance(text, str) else text


def _quoted(text: str | bytes, escape: str) -> str:
    def spell(byte: int) -> str:
        return "\\" + chr(byte) if byte in b'"\\' else chr(byte) if 32 <= byte < 127 else escape.format(byte)

    return f'"{"".join(map(spell, _bytes(text)))}"'


def c(text: str | bytes) -> str:
    # Octal, since a hexadecimal escape would swallow the digits after it. Two question marks start a trigraph.
    return re.sub(r"(?<=\?)\?", r"\\?", _quoted(text, "\\{:03o}"))


def go(text: str | bytes) -> str:
    return _quoted(text, "\\x{:02x}")


def is_text(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def rust(text: str | bytes) -> str:
    """Rust's text is always UTF-8, so U+FFFD stands for any other byte."""
    escaped = re.sub(r'["\\]', r"\\\g<0>", _bytes(text).decode(errors="replace"))
    return '"{}"'.format(re.sub("[^ -~]", lambda found: f"\\u{{{ord(found[0]):x}}}", escaped))


def rust_value(value: int | bytes, dtype: str) -> str:
    if isinstance(value, bytes):
        return f"{rust(value)}.to_string()"
    if dtype.startswith("complex"):
        return f"Complex::new({value}.0, 0.0)"
    special = {"bool": str(bool(value)).lower(), "float16": f"f16::from_f32({value}.0)"}
    return special.get(dtype, f"{value}.0" if dtype.startswith("float") else str(value))


def python(value: str | bytes | int) -> str:
    if isinstance(value, str):
        return '"{}"'.format(value.encode("unicode_escape").decode().replace('"', '\\"'))
    return "b" + go(value) if isinstance(value, bytes) else str(value)


def endpoint(tensor: str) -> tuple[str, int]:
    """The operation and output index of a name such as `dense/BiasAdd:0`, where `:0` may be left out."""
    indexed = re.fullmatch(r"(.*):([0-9]+)", tensor, re.DOTALL)
    return (indexed[1], int(indexed[2])) if indexed else (tensor, 0)


FILTERS: dict[str, Callable[..., Any]] = {
    "c": c,
    "go": go,
    "py": python,
    "rust": rust,
    "rust_value": rust_value,
    "is_text": is_text,
    "endpoint": endpoint,
}
