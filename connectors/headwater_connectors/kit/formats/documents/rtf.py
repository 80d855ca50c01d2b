"""The text of RTF. Libraries for it drop headers, footnotes, comments and text boxes."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from headwater_connectors.kit.formats.documents.gaps import OBJECTS, PICTURES
from headwater_connectors.kit.formats.isolated import Embedded
from headwater_connectors.kit.formats.markup.html_text import BREAK
from headwater_connectors.kit.formats.pieces import LeftOut, Passage

_TOKEN = re.compile(
    rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}[\r\n]*)+)|\\(.)|([{}])|([^\\{}\r\n]+)",
    re.DOTALL,
)
#: The groups that hold no text of the user's.
_SILENT = frozenset(
    b"fonttbl colortbl stylesheet listtable listoverridetable rsidtbl generator xmlnstbl pict"
    b" themedata colorschememapping latentstyles datastore datafield blipuid panose sn sv pntext"
    b" listtext bkmkstart bkmkend atnid atnref atndate atrfstart atrfend wgrffmtfilter objclass"
    b" pgdsctbl htmltag mhtmltag passwordhash nonshppict shprslt objdata".split()
)
#: The groups whose text does not go on from the text around them.
_ASIDE = re.compile(
    rb"(head|foot)er[lrf]?|footnote|annotation|atnauthor|shptxt|fldinst|formfield|ff[a-z]*text"
    rb"|title|subject|author|operator|keywords|doccomm|company|propname|staticval|docvar"
)
_MARKS = {
    **dict.fromkeys((b"par", b"line", b"row", b"page", b"sect", b"nestrow", b"\n", b"\r"), "\n"),
    **dict.fromkeys((b"cell", b"nestcell"), BREAK),
    b"tab": "\t",
    **dict.fromkeys((b"_", b"endash", b"emdash"), "-"),
    **dict.fromkeys((b"~", b"enspace", b"emspace", b"bullet"), " "),
    **{mark: mark.decode() for mark in (b"\\", b"{", b"}")},
    **dict.fromkeys((b"lquote", b"rquote", b"ldblquote", b"rdblquote"), "'"),
}
#: A font can have a code page of its own, by its `\fcharset`.
_CODE_PAGES = {128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255}
_CODE_PAGES |= {178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}
_MOST_PARTS = 100_000


def rtf_pieces(stream: IO[bytes]) -> Iterator[Passage | LeftOut | Embedded]:
    """Yield the body, and then the text that stands beside it or was deleted from it."""
    data = stream.read()
    body: list[str] = []
    aside: list[str] = []
    deleted: list[str] = []
    #: Where text goes, whether it is marked as deleted, and how many stand-ins follow a `\u`.
    out: list[str] | None = body
    is_deleted, stand_ins = False, 1
    font: bytes | None = None
    encodings: dict[bytes | None, str] = {}
    groups = []
    encoding, skip, position = "cp1252", 0, 0
    while token := _TOKEN.search(data, position):
        position = token.end()
        word, number, escaped, symbol, brace, plain = token.groups()
        text = ""
        if brace == b"{":
            groups.append((out, is_deleted, stand_ins, font))
        elif brace:
            out, is_deleted, stand_ins, font = groups.pop() if groups else (body, False, 1, None)
            skip = 0
        elif plain or escaped:
            written = plain or bytes.fromhex(escaped.replace(b"\\'", b"").decode())
            text = written[skip:].decode(encodings.get(font, encoding), "replace")
            skip = max(skip - len(written), 0)
        elif word in (b"f", b"deff"):
            font = number
        elif word == b"fcharset" and (page := _CODE_PAGES.get(int(number or 0))):
            encodings[font] = f"cp{page}"
        elif word == b"u" and number:
            text, skip = chr(int(number) % 0x10000), stand_ins
        elif word == b"uc":
            stand_ins = abs(int(number or 0))
        elif word == b"bin":
            position += abs(int(number or 0))
        elif word == b"ansicpg":
            with suppress(LookupError):
                encoding = codecs.lookup(f"cp{int(number or 0)}").name
        elif word in (b"deleted", b"plain"):
            is_deleted = word == b"deleted" and number != b"0"
        elif word in _SILENT:
            out = None
            if word == b"pict":
                yield PICTURES
            elif word == b"objdata":
                yield _object(data[position : data.find(b"}", position)])
        elif not (text := _MARKS.get(word or symbol, "")) and word and _ASIDE.fullmatch(word):
            out, text = None if out is None else aside, "\n"
        if text and out is not None:
            if not is_deleted and deleted and deleted[-1] != "\n":
                deleted.append("\n")
            (deleted if is_deleted else out).append(text)
            if len(body) > _MOST_PARTS and body[-1] == "\n":
                yield Passage(_joined(body))
                body.clear()
    yield Passage(_joined(body))
    yield Passage(_joined(aside), "a header, a note, a field or a text box")
    yield Passage(_joined(deleted), "its deleted text")


def _joined(parts: list[str]) -> str:
    """A character beyond the first 65,536 is written as two."""
    return "".join(parts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _object(digits: bytes) -> Embedded | LeftOut:
    with suppress(ValueError):
        data = bytes.fromhex(b"".join(digits.split()).decode())
        return Embedded("object", data[data.index(b"\xd0\xcf\x11\xe0") :])
    return OBJECTS
