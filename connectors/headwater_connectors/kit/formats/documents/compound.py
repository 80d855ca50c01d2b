"""Compound files, in which Office kept its documents until 2007, and Outlook keeps a message."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import compressed_rtf
import olefile

from headwater_connectors.kit.formats.documents.gaps import ENCRYPTED, MACROS, OBJECTS, PICTURES
from headwater_connectors.kit.formats.documents.old_office import slide_pieces, word_pieces
from headwater_connectors.kit.formats.documents.rtf import rtf_pieces
from headwater_connectors.kit.formats.errors import BadFile, Opaque
from headwater_connectors.kit.formats.isolated import Embedded
from headwater_connectors.kit.formats.markup.html_text import html_text
from headwater_connectors.kit.formats.pieces import FileType, LeftOut, Passage

#: The record with which Office lists a picture, in all of its formats.
_PICTURE = re.compile(rb"(?s)[\x22\x32\x42\x52\x62\x72]\0\x07\xf0...[\0-\x05][\x02-\x07]")
_PROPERTY = "__substg1.0_"
#: They look like email addresses, and are none.
_MESSAGE_IDS = ("1035", "1039", "1042")
#: The title, subject, author, keywords and comments.
_SUMMARY = range(2, 7)

_Piece = FileType | Passage | LeftOut | Embedded


class _Folder:
    """One storage of the file. Its names are in lower case."""

    def __init__(self, file: Any, entry: Any, path: tuple[str, ...] = ()) -> None:
        self._file, self._path = file, path
        self._entries = {kid.name.lower(): kid for kid in entry.kids}

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def read(self, name: str) -> bytes:
        if name not in self or self._entries[name].entry_type != olefile.STGTY_STREAM:
            return b""
        with self._file.openstream([*self._path, name]) as stream:
            data: bytes = stream.read()
        if len(data) < self._entries[name].size:
            raise BadFile("it is damaged: it ends too soon")
        return data

    def folders(self, start: str = "") -> Iterator["_Folder"]:
        for name, entry in self._entries.items():
            if name.startswith(start) and entry.entry_type == olefile.STGTY_STORAGE:
                yield _Folder(self._file, entry, (*self._path, name))


def compound_pieces(stream: IO[bytes]) -> Iterator[_Piece | bytes]:
    """Yield the file's pieces. A workbook's records come as bytes, for the reader of sheets."""
    file = olefile.OleFileIO(stream)
    yield from _pieces(_Folder(file, file.root))
    with suppress(OSError):
        summary = file.getproperties("\x05SummaryInformation")
        values = (summary.get(key) for key in _SUMMARY)
        texts = (
            each.decode("cp1252", "replace") if type(each) is bytes else each for each in values
        )
        yield Passage("\n".join(each for each in texts if type(each) is str), "its properties")


def _pieces(folder: _Folder) -> Iterator[_Piece | bytes]:
    if "encryptedpackage" in folder or "\tdrmcontent" in folder:
        raise Opaque(ENCRYPTED)
    if "worddocument" in folder:
        yield FileType("Word")
        yield from word_pieces(folder.read)
    elif "powerpoint document" in folder:
        yield FileType("PowerPoint")
        yield from slide_pieces(folder.read)
    elif "workbook" in folder or "book" in folder:
        yield folder.read("workbook") or folder.read("book")
        if "_sx_db_cur" in folder:
            yield LeftOut("the data behind its pivot tables was not read")
    elif "__properties_version1.0" in folder:
        yield FileType("Outlook message")
        yield from _message(folder)
        return
    elif "vba" in folder:
        yield MACROS
    elif any(folder):
        yield FileType("embedded object")
        yield _wrapped(folder)
        return
    if any(_PICTURE.search(folder.read(name)) for name in folder):
        yield PICTURES
    if "macros" in folder or "_vba_project_cur" in folder:
        yield MACROS
    for pool in folder.folders("objectpool"):
        for inner in pool.folders():
            yield from _object(inner)
    for inner in folder.folders("mbd"):
        yield from _object(inner)


def _object(folder: _Folder, place: str = "an embedded object") -> Iterator[_Piece]:
    try:
        for piece in _pieces(folder):
            if isinstance(piece, bytes):
                yield Embedded("workbook.xls", piece)
            elif isinstance(piece, Passage):
                yield Passage(piece.text, place)
            elif not isinstance(piece, FileType):
                yield piece
    except (BadFile, struct.error, ValueError):
        yield OBJECTS


def _wrapped(folder: _Folder) -> Embedded:
    """Take out the file that an embedded object holds."""
    for name in ("package", "package_stream", "contents"):
        if data := folder.read(name):
            return Embedded("object", data)
    native = folder.read("\x01ole10native")
    # Its label, its path, and the path of a temporary copy come before its size.
    if found := re.match(rb"(?s)....\x02\0([^\0]*)\0[^\0]*\0.{8}[^\0]*\0(....)", native):
        end = found.end() + int.from_bytes(found[2], "little")
        return Embedded(found[1].decode("cp1252", "replace"), native[found.end() : end])
    raise Opaque("it is a kind of Windows file that cannot be read, such as Visio's or Publisher's")


def _message(folder: _Folder) -> Iterator[_Piece]:
    headers = _strings(folder)
    body = headers.pop("1000", "")
    page = headers.pop("1013", "") or folder.read(f"{_PROPERTY}10130102").decode(errors="replace")
    people = [text for each in folder.folders("__recip") for text in _strings(each).values()]
    yield Passage("\n".join([*headers.values(), *people]), "the message's headers")
    yield Passage(body, "the message")
    yield Passage(html_text(page), "the message")
    if not page and (packed := folder.read(f"{_PROPERTY}10090102")):
        for piece in rtf_pieces(io.BytesIO(compressed_rtf.decompress(packed))):
            yield Passage(piece.text, "the message") if isinstance(piece, Passage) else piece
    for attachment in folder.folders("__attach"):
        names = _strings(attachment)
        if data := attachment.read(f"{_PROPERTY}37010102"):
            yield Embedded(names.get("3707") or names.get("3704") or "attachment", data)
        for inner in attachment.folders():
            yield from _object(inner, "an attached message or object")


def _strings(folder: _Folder) -> dict[str, str]:
    """Return a message's properties that are text, by their ids."""
    strings = {}
    for name in folder:
        found = re.fullmatch(rf"{_PROPERTY}(....)[01]01([ef])(-.*)?", name)
        if found and found[1] not in _MESSAGE_IDS:
            text = folder.read(name).decode("utf-16-le" if found[2] == "f" else "cp1252", "replace")
            strings[found[1] + (found[3] or "")] = text.rstrip("\0")
    return strings
