"""Zip files: archives, and the documents that are kept as one."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name

from headwater_connectors.kit.formats.archives.members import member_pieces
from headwater_connectors.kit.formats.archives.zips import name_of, open_zip
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.errors import OtherFormat
from headwater_connectors.kit.formats.pieces import FileType, LeftOut, Passage, Piece

_FORMATS = "headwater_connectors.kit.formats"
#: By the parts that show a document's kind, the reader that takes its `Zip`.
_DOCUMENTS = {
    ("[content_types].xml", "_rels/.rels"): "documents.office:read_office",
    ("meta-inf/manifest.xml", "mimetype"): "documents.open_document:read_open_document",
}
#: What stands before the first member of an archive that could have been split.
_MARK_BYTES = 4
_END_BYTES = 22


def read_zip(content: Content) -> Iterator[Piece]:
    with open_zip(content) as archive:
        if archive.has_overlaps:
            yield LeftOut("members that overlap others, as those of a zip bomb do, were refused")
        if archive.prefix_bytes > _MARK_BYTES:
            yield LeftOut("what stands before the archive in it was not read")
        if archive.comment:
            yield Passage(archive.comment, "the archive's comment")
        for parts, reader in _DOCUMENTS.items():
            if all(part in archive.parts for part in parts):
                with suppress(OtherFormat):
                    yield from resolve_name(f"{_FORMATS}.{reader}")(archive)
                    return
        yield FileType("zip")
        yield from member_pieces(
            (name_of(each), each.file_size, partial(archive.inside, each))
            for each in archive.members
        )


def follows_a_prefix(content: Content) -> bool:
    """Tell whether an archive follows something else, as in a program that unpacks itself."""
    if not content.start.startswith((b"MZ", b"\x7fELF")) and b"PK\x03\x04" not in content.start:
        return False
    with content.open_for_seeking() as stream:
        if not zipfile.is_zipfile(stream):
            return False
        # A dump can hold an archive among its text.
        size = stream.seek(0, io.SEEK_END)
        stream.seek(max(size - _END_BYTES, 0))
        return stream.read().startswith(b"PK\x05\x06") or b"\0" in content.start[:100]
