"""The text of .doc and .ppt files, as Microsoft's [MS-DOC] and [MS-PPT] lay it out."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise
from struct import unpack_from

from headwater_connectors.kit.formats.documents.gaps import ENCRYPTED, OBJECTS
from headwater_connectors.kit.formats.errors import BadFile, Opaque
from headwater_connectors.kit.formats.isolated import Embedded
from headwater_connectors.kit.formats.markup.html_text import BREAK
from headwater_connectors.kit.formats.opaque import strings_in
from headwater_connectors.kit.formats.pieces import LeftOut, Passage

#: Gives a stream of the compound file by its name.
Streams = Callable[[str], bytes]

_WORD_97 = 0xA5EC
_IS_ENCRYPTED, _HAS_SECOND_TABLE, _IS_NARROW = 0x100, 0x200, 1 << 30
#: Where the file's header points to its runs of formatting, and to its pieces of text.
_RUNS_AT, _PIECES_AT = 0xFA, 0x1A2
_PAGE_BYTES = 512
_DELETED = re.compile(rb"\0\x08[\x01\x81]")
#: Paragraphs, cells and fields are marked with control characters.
_MARKS = {
    **dict.fromkeys(range(0x20), "\t"),
    **dict.fromkeys(b"\n\r\x0b\x0c", "\n"),
    **{0x07: BREAK, 0x1E: "-", 0x1F: ""},
}

_TEXT_RECORDS = {4000: "utf-16-le", 4008: "latin-1", 4026: "utf-16-le"}
_OBJECT_RECORD, _TAGS_RECORD, _CONTAINER = 4113, 5003, 0xF
_ENCRYPTED_SLIDES = b"\xdf\xc4\xd1\xf3"


def word_pieces(read: Streams) -> Iterator[Passage]:
    """Yield the body with the notes, headers, comments and text boxes that follow it."""
    document = read("worddocument")
    kind, flags = unpack_from("<H8xH", document)
    if flags & _IS_ENCRYPTED:
        raise Opaque(ENCRYPTED)
    if kind != _WORD_97:
        raise Opaque("it is in the format of Word 95 or earlier, which cannot be read")
    table = read("1table" if flags & _HAS_SECOND_TABLE else "0table")
    # Deletions start at the even ones and end at the odd ones.
    edges = [edge for run in sorted(set(_deleted_runs(document, table))) for edge in run]
    kept, deleted = [], []
    for start, end, encoding in _text_ranges(document, table):
        first = bisect_left(edges, start)
        cuts = [start, *edges[first : bisect_left(edges, end)], end]
        for at, (left, right) in enumerate(pairwise(cuts), first):
            text = document[left:right].decode(encoding, "replace")
            if at % 2:
                deleted.append(text)
            elif text:
                kept.append(text)
                deleted.append("\n")
    yield Passage("".join(kept).replace("\x07\x07", "\n").translate(_MARKS))
    yield Passage("".join(deleted).translate(_MARKS).strip(), "its deleted text")


def _text_ranges(document: bytes, table: bytes) -> Iterator[tuple[int, int, str]]:
    (at,) = unpack_from("<I", document, _PIECES_AT)
    while table[at] == 1:
        at += 3 + unpack_from("<H", table, at + 1)[0]
    count = (unpack_from("<I", table, at + 1)[0] - 4) // 12
    positions = unpack_from(f"<{count + 1}I", table, at + 5)
    for number, (first, last) in enumerate(pairwise(positions)):
        (start,) = unpack_from("<2xI", table, at + 5 + 4 * len(positions) + 8 * number)
        is_narrow = start & _IS_NARROW
        start = (start - _IS_NARROW) // 2 if is_narrow else start
        end = start + (last - first) * (1 if is_narrow else 2)
        if end > len(document):
            raise BadFile("it is damaged: it ends too soon")
        yield start, end, "cp1252" if is_narrow else "utf-16-le"


def _deleted_runs(document: bytes, table: bytes) -> Iterator[tuple[int, int]]:
    at, size = unpack_from("<II", document, _RUNS_AT)
    count = max(size - 4, 0) // 8
    for number in unpack_from(f"<{count}I", table, at + 4 * (count + 1)):
        if page := document[number * _PAGE_BYTES : (number + 1) * _PAGE_BYTES]:
            edges = unpack_from(f"<{page[-1] + 1}I", page)
            for run, half in zip(pairwise(edges), page[4 * len(edges) :], strict=False):
                if half and _DELETED.search(page, 2 * half + 1, 2 * half + 1 + page[2 * half]):
                    yield run


def slide_pieces(read: Streams) -> Iterator[Passage | Embedded | LeftOut]:
    """Yield every text, also that of earlier versions which the file still holds."""
    if read("current user")[12:16] == _ENCRYPTED_SLIDES:
        raise Opaque(ENCRYPTED)
    if read("header"):
        raise Opaque("it is in the format of PowerPoint 95, which cannot be read")
    texts = []
    for version, kind, data in _records(memoryview(read("powerpoint document"))):
        if kind in _TEXT_RECORDS:
            texts.append(str(data, _TEXT_RECORDS[kind], "replace"))
        elif kind == _OBJECT_RECORD:
            yield _object(bytes(data), is_packed=bool(version >> 4))
        elif kind is None:
            texts.append(strings_in(bytes(data)).decode())
            yield LeftOut("bytes that belong to no slide were searched only for plain text")
    yield Passage("\n".join(texts).translate(_MARKS), "its slides, notes or comments")


def _records(data: memoryview) -> Iterator[tuple[int, int | None, memoryview]]:
    """Yield the innermost records. What is no record, as sound files can have too, has no kind."""
    at = 0
    while at + 8 <= len(data):
        version, kind, size = unpack_from("<HHI", data, at)
        inner, at = data[at + 8 : at + 8 + size], at + 8 + size
        if at > len(data):
            yield version, None, inner
        elif kind == _TAGS_RECORD or version & _CONTAINER == _CONTAINER:
            yield from _records(inner)
        else:
            yield version, kind, inner


def _object(data: bytes, *, is_packed: bool) -> Embedded | LeftOut:
    try:
        return Embedded("object", zlib.decompressobj().decompress(data[4:]) if is_packed else data)
    except zlib.error:
        return OBJECTS
