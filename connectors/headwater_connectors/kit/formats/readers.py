"""Chooses a file's reader by its content, and reads the files inside it too."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pkgutil import resolve_name

from headwater_connectors.kit.formats.archives.zip_files import follows_a_prefix, read_zip
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.documents.mail_marks import MAILBOX, MESSAGE
from headwater_connectors.kit.formats.embedded import EmbeddedFiles
from headwater_connectors.kit.formats.errors import (
    BadFile,
    Opaque,
    OtherFormat,
    OverLimit,
    cause_without_content,
)
from headwater_connectors.kit.formats.file_names import Format, format_of
from headwater_connectors.kit.formats.naming import tidy
from headwater_connectors.kit.formats.opaque import is_lock_file, read_sidecar, why_opaque
from headwater_connectors.kit.formats.pieces import FileType, Layout, Member, Piece, Rows
from headwater_connectors.kit.formats.text import Text, read_text
from headwater_graph.common.text import NotText, valid_text

# Readers are named and not imported, since their libraries are slow to load and few are needed.
# Each yields pieces in one pass. Where it cannot go on it raises, and what it gave still counts.

_TAR = rb".{257}ustar(\0|  \0)|.{100}[0-7 ]{7}\0.{40}[0-7 ]{6}(\0 | \0)"
#: A server or a printer may have put something before it.
_PDF = rb"[\s\0\xef\xbb\xbf]*%PDF-\d|.{1,1024}?%PDF-\d\.\d\s+%[\x80-\xff]"
#: By how a file starts, the reader that takes its `Content`.
_BINARY_READERS = {
    # It starts with a member's name, which can be anything, so it is tried first.
    _TAR: "archives.tar_files:read_tar",
    # A text can start with these letters too, but has no such control character after them.
    rb"PAR[1E](\x15|.{0,3}[\0\x02-\x08])": "parquet:read_parquet",
    rb"ORC.{0,200}[\0\x02-\x08]": "columnar:read_orc",
    rb"ARROW1\0\0|FEA1.{0,200}\0|\xff{4}...\0[\x04-\x20]\0\0\0": "columnar:read_arrow",
    rb"Obj\x01": "avro:read_avro",
    rb"SQLite format 3\0": "databases.sqlite_tables:read_sqlite",
    rb"\x37\x7f\x06[\x82\x83]": "databases.sqlite_tables:read_log",
    rb".{8}DUCK..\0\0": "databases.duckdb_tables:read_duckdb",
    rb"PGDMP\x01": "databases.sql_dumps:read_custom_dump",
    rb"PK(\x03\x04|\x05\x06|\x07\x08PK|00PK\x03)": "archives.zip_files:read_zip",
    rb"\xd0\xcf\x11\xe0": "documents.isolated_readers:read_compound",
    rb"\x09[\0\x02\x04\x08][\x04-\x14]\0..[\x05\x10]\0": "spreadsheets.xls:read_records",
    rb"(\xef\xbb\xbf)?\s*\{\\rtf": "documents.isolated_readers:read_rtf",
    MAILBOX: "documents.mail:read_mailbox",
    MESSAGE: "documents.mail:read_message",
    _PDF: "documents.isolated_readers:read_pdf",
    rb"\0\x05\x16\x07|\0\0\0\x01Bud1": "opaque:read_sidecar",
    rb"crc\0\0\0": "readers:read_checksums",
}
#: Each takes a `Text`, and raises `OtherFormat` to leave it to the next.
_TEXT_READERS = (
    "documents.mail:read_resaved",
    "json_rows:read_json",
    "json_documents:read_document",
    "markup.html_pages:read_html",
    "markup.xml_documents:read_xml",
    "databases.sql_dumps:read_dump",
    "fixed_width:read_fixed_width",
    "delimited:read_delimited",
)


@dataclass(frozen=True, slots=True)
class Failure:
    """A file's reading stopped, or never began."""

    #: A clause that quotes nothing of the file.
    cause: str
    #: It is sound, and no scan will ever see into it.
    is_opaque: bool = False
    #: Its structure is damaged, but all of its text was read.
    is_read_as_text: bool = False


@dataclass(frozen=True, slots=True)
class Done:
    """The last that is said of a file."""

    #: Of its unpacked content. None after a failure.
    digest: str | None


#: The path of each member that leads to a file. Empty for the outermost.
Inside = tuple[tuple[str, ...], ...]
Event = tuple[Inside, Piece | Failure | Done]


def read_file(content: Content, at: Inside = ()) -> Iterator[Event]:
    """Yield the pieces of a file and of all inside it. A failure costs only the file that fails."""
    digest = None
    taken: set[tuple[str, ...]] = set()
    try:
        for piece in _pieces(content):
            yield at, piece
            if isinstance(piece, Member):
                yield from read_file(piece.content, (*at, _distinct(piece.path, taken)))
        digest = content.digest()
    except Exception as error:
        yield at, Failure(cause_without_content(error), isinstance(error, Opaque))
        if at and isinstance(error, OverLimit):
            yield at, Done(None)
            raise
    yield at, Done(digest)


def _distinct(path: tuple[str, ...], taken: set[tuple[str, ...]]) -> tuple[str, ...]:
    """An archive can name a member anything, and two members alike."""
    names = (tidy(name) for each in path for name in re.split(r"[/\\]", valid_text(each)))
    *folders, name = [name for name in names if name not in ("", ".", "..")] or ["file"]
    if (*folders, name) in taken:
        name = f"{name} ({len(taken) + 1})"
    taken.add((*folders, name))
    return (*folders, name)


def _pieces(content: Content) -> Iterator[Piece | Failure]:
    for signature, reader in _BINARY_READERS.items():
        if re.match(signature, content.start, re.DOTALL):
            embedded = EmbeddedFiles(content)
            for piece in resolve_name(f"{__package__}.{reader}")(content):
                yield piece
                yield from embedded.in_rows(piece) if isinstance(piece, Rows) else ()
            return
    if cause := why_opaque(content.start):
        raise Opaque(cause)
    if is_lock_file(content):
        yield from read_sidecar(content)
        return
    if follows_a_prefix(content):
        yield from read_zip(content)
        return
    named = format_of(content.name)
    if not content.start and named in (Format.PARQUET, Format.EXCEL):
        raise BadFile("it is empty")
    try:
        text = Text(content)
    except NotText as error:
        if named is Format.PARQUET:
            raise BadFile("it is not a Parquet file") from None
        if named and named.is_certain:
            raise BadFile(f"it is not text: {error.cause}") from None
        raise Opaque(f"its format is not one that can be read ({error.cause})") from None
    embedded = EmbeddedFiles(content)
    embedded.watch(content.start)
    content.watcher = embedded.watch
    has_members = False
    for piece in _text_pieces(text):
        has_members = has_members or isinstance(piece, Member)
        yield piece
    # An email's reader has opened its attachments already.
    yield from () if has_members else embedded.in_text(text)


def _text_pieces(text: Text) -> Iterator[Piece | Failure]:
    """Whatever has no structure, or a damaged one, is still read as text."""
    if text.content.is_plain:
        yield from read_text(text)
        return
    has_table = False
    try:
        for piece in _structured(text):
            has_table = has_table or isinstance(piece, Layout)
            yield piece
    except OverLimit:
        raise
    except BadFile as error:
        yield Failure(str(error), is_read_as_text=True)
        yield from read_text(text)
    else:
        # An error page is often saved under the export's name.
        if text.named and text.named.is_certain and not has_table:
            yield Failure("it holds no table, although its name says so", is_read_as_text=True)


def _structured(text: Text) -> Iterator[Piece]:
    if text.named is Format.PARQUET:
        raise BadFile("it is not a Parquet file")
    for reader in _TEXT_READERS:
        with suppress(OtherFormat):
            yield from resolve_name(f"{__package__}.{reader}")(text)
            return
    yield from read_text(text)


def read_checksums(content: Content) -> Iterator[Piece]:
    """Hadoop writes such a file beside each part. It holds no values."""
    yield FileType("checksums")
