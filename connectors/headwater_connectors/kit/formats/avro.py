"""Avro. Its blocks are unpacked here, so that the limits hold for them."""

import bz2
import io
import json
import lzma
import re
import zlib
from collections.abc import Iterator
from typing import Any

import fastavro
import pyarrow

from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.errors import BadFile, Opaque
from headwater_connectors.kit.formats.naming import safe_names, unstored_names
from headwater_connectors.kit.formats.pieces import FileType, Layout, Passage, Piece, Rows
from headwater_graph.model.records import ColumnRecord

_BATCH_BYTES = 1 << 20
_SYNC_BYTES = 16
_METADATA: Any = {"type": "map", "values": "bytes"}
_TIME = re.compile(r'"logicalType"(?=\s*:\s*"(date|time|local-time|uuid))')


def read_avro(content: Content) -> Iterator[Piece]:
    yield FileType("Avro")
    with content.open() as stream:
        stream.read(len(b"Obj\1"))
        metadata = _read(stream, _METADATA)
        sync = stream.read(_SYNC_BYTES)
        yield Passage(b"\n".join(metadata.values()).decode(errors="replace"), "the metadata")
        written = metadata["avro.schema"].decode()
        schema: Any = fastavro.parse_schema(json.loads(written))
        _takes_room(schema, {})
        plain = fastavro.parse_schema(json.loads(_TIME.sub('"was"', written)))
        is_record = isinstance(schema, dict) and schema["type"] == "record"
        fields = schema["fields"] if is_record else [{"name": "value", "type": schema}]
        names = [field["name"] for field in fields]
        keys = safe_names(names)
        yield from unstored_names(names)
        rows: list[Any] = []
        size = 0
        for count, block in _blocks(content, stream, metadata.get("avro.codec", b"null"), sync):
            for _ in range(count):
                start = block.tell()
                try:
                    row = _read(block, schema)
                except (ValueError, OverflowError):
                    # Python has no years beyond 9999.
                    block.seek(start)
                    row = _read(block, plain)
                rows.append(row.values() if is_record else [row])
                if (size := size + block.tell() - start + len(keys)) > _BATCH_BYTES:
                    yield _rows(keys, rows)
                    rows, size = [], 0
        yield _rows(keys, rows)
    types = (_type_name(field["type"]) for field in fields)
    yield Layout({key: ColumnRecord(key, kind) for key, kind in zip(keys, types, strict=True)})


def _takes_room(kind: Any, named: dict[str, bool]) -> bool:
    """Refuse an array whose items take none, since a few bytes can then stand for billions."""
    if isinstance(kind, str):
        return named.get(kind, kind != "null")
    if isinstance(kind, list):
        for each in kind:
            _takes_room(each, named)
        return True
    if not _takes_room(kind.get("items", "long"), named):
        raise BadFile("its schema has an array of items that hold nothing")
    _takes_room(kind.get("values", "long"), named)
    if "fields" in kind:
        fields = [_takes_room(field["type"], named) for field in kind["fields"]]
        named[kind["name"]] = any(fields)
    elif kind["type"] == "fixed":
        named[kind["name"]] = kind["size"] > 0
    return _takes_room(kind.get("name", kind["type"]), named)


def _read(stream: Any, schema: Any) -> Any:
    return fastavro.schemaless_reader(stream, schema, None, handle_unicode_errors="replace")


def _rows(keys: list[str], rows: list[Any]) -> Rows:
    return Rows(len(rows), dict(zip(keys, zip(*rows, strict=True), strict=False)))


def _blocks(
    content: Content, stream: Any, codec: bytes, sync: bytes
) -> Iterator[tuple[int, io.BytesIO]]:
    while first := stream.read(1):
        count, size = _number(stream, first), _number(stream, stream.read(1))
        content.check_memory(size)
        packed = stream.read(max(size, 0))
        if stream.read(_SYNC_BYTES) != sync:
            raise BadFile("it is damaged or cut short")
        data = _unpacked(content, codec, packed)
        content.check_memory(len(data))
        content.count_unpacked(max(len(data), count))
        yield count, io.BytesIO(data)


def _number(stream: Any, start: bytes) -> int:
    while start[-1:] >= b"\x80" and len(start) < 10 and (more := stream.read(1)):
        start += more
    return int(_read(io.BytesIO(start), "long"))


def _unpacked(content: Content, codec: bytes, packed: bytes) -> bytes:
    most = content.limits.max_file_memory_bytes + 1
    match codec:
        case b"null":
            return packed
        case b"deflate":
            return zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, most)
        case b"bzip2":
            return bz2.BZ2Decompressor().decompress(packed, most)
        case b"xz":
            return lzma.LZMADecompressor().decompress(packed, most)
        case b"snappy":
            # It starts with its size, which Avro would take for a signed number.
            signed = _number(io.BytesIO(packed[1:5]), packed[:1])
            content.check_memory(size := 2 * signed if signed >= 0 else -2 * signed - 1)
            return bytes(pyarrow.decompress(packed[:-4], size, "snappy"))
        case b"zstandard":
            stream = pyarrow.CompressedInputStream(pyarrow.BufferReader(packed), "zstd")
            data = bytearray()
            while len(data) < most and (more := stream.read(_BATCH_BYTES)):
                data += more
            return bytes(data)
    raise Opaque("it is compressed with a codec that Avro's specification does not name")


def _type_name(kind: Any) -> str:
    if isinstance(kind, list):
        others = [each for each in kind if each != "null"]
        return _type_name(others[0]) if len(others) == 1 else "union"
    if isinstance(kind, dict):
        logical = re.match(r"date|decimal|timestamp|time|uuid", str(kind.get("logicalType")))
        return logical[0] if logical else _type_name(kind["type"])
    # Any other name is the file's own, and has not been checked.
    known = "null boolean int long float double bytes string array map enum fixed"
    return str(kind) if kind in known.split() else "record"
