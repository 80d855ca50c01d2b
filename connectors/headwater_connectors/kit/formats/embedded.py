"""Files that are kept as values: in a blob, or written as Base64 or hex in a text."""

import io
import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from headwater_analysis.detection.cues import occurs
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.opaque import why_opaque
from headwater_connectors.kit.formats.pieces import LeftOut, Member, Passage, Rows, values_in
from headwater_connectors.kit.formats.text import Text

#: Each is an asset, and a table can have one in every row.
_MOST_OPENED = 1000
_PACKED = re.compile(
    rb"\x1f\x8b\x08|PK\x03\x04|%PDF-|BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\xd0\xcf\x11\xe0|PAR1\x15"
)
#: How gzip, zip and PDF files start, in each spelling.
_BASE64, _HEX = "H4sI|UEsDB|JVBERi0", "(?i:1f8b08|504b0304|255044462d)"
_HEX_MARK = r"\\x|0x|[Xx]'"
#: A JSON object, as queues and logs carry it. The parts of a JWT have a dot beside them.
_JSON = r"(?:^|[^.\w+/-])eyJ[A-Za-z0-9+/]{21,}[^.\w+/-]"
_CUE = f"(?:{_BASE64})[A-Za-z0-9+/]{{12}}|(?:{_HEX_MARK}){_HEX}|{_JSON}"
#: It may be wrapped into lines, and JSON may have escaped those and its slashes.
_ENCODED = re.compile(
    rf"(?<![A-Za-z0-9+/])((?:{_BASE64})(?:[A-Za-z0-9+/]{{40,}}+(?:\n *|(?:\\r)?\\n)(?=\S)"
    rf"|[A-Za-z0-9+/]++|\\/)++)|(?:{_HEX_MARK})({_HEX}(?:[0-9A-Fa-f]{{2}})++)"
    r"|(?<![.\w+/-])(eyJ(?:[A-Za-z0-9+/]++|\\/)++)(?![.\w-])"
)
_SHORTEST = 24
_LONGEST_CUE = 1 << 12
_BLOCK = 1 << 20


class EmbeddedFiles:
    def __init__(self, content: Content) -> None:
        self._content = content
        self._count = 0
        self._is_cued = False
        self._tail = b""

    def watch(self, data: bytes) -> None:
        """Note whether the text's next bytes may hold the start of an encoded file."""
        self._is_cued = self._is_cued or occurs(_CUE, self._tail + data)
        self._tail = data[-_LONGEST_CUE:]

    def in_rows(self, rows: Rows) -> Iterator[Member | LeftOut]:
        """Yield the files in these rows' blobs."""
        for values in rows.columns.values():
            for blob in _blobs(values):
                if _PACKED.match(blob):
                    yield self._member(blob)
                elif len(blob) > 100 and (cause := why_opaque(blob[:100])):
                    yield LeftOut(f"a blob in it holds a file that was not read: {cause}")

    def in_text(self, text: Text) -> Iterator[Member | LeftOut | Passage]:
        """Read a text again, if `watch` has seen a sign of a file in it."""
        if not self._is_cued:
            return
        rest = ""
        with text.open() as stream:
            while block := rest + (more := stream.read(max(_BLOCK, len(rest)))):
                self._content.check_memory(8 * len(block))
                kept = max(len(block) - 100, 0) if more else len(block)
                objects = []
                for found in _ENCODED.finditer(block):
                    # It may go on in the next block.
                    if more and found.end() > len(block) - 100:
                        kept = found.start()
                        break
                    data = _decoded(found)
                    if found[3]:
                        objects.append(data + b"\n")
                    elif len(data) >= _SHORTEST and _PACKED.match(data):
                        yield self._member(data)
                if objects:
                    yield Passage(b"".join(objects), "JSON in Base64")
                rest = block[kept:]

    def _member(self, data: bytes) -> Member | LeftOut:
        self._count += 1
        if self._count > _MOST_OPENED:
            return LeftOut(f"only the first {_MOST_OPENED:,} files in its values were opened")
        name = f"embedded file {self._count}"
        return Member((name,), self._content.inside(name, partial(io.BytesIO, data), len(data)))


def _blobs(values: Any) -> list[bytes]:
    if not isinstance(values, Sequence):
        values = values_in(values) if str(values.type).endswith("binary") else ()
    return [each for each in values if type(each) is bytes]


def _decoded(found: re.Match[str]) -> bytes:
    if found[2]:
        return bytes.fromhex(found[2])
    letters = re.sub(r"\\[rn]|[\\\s]", "", found[1] or found[3])
    return b64decode(letters[: len(letters) - (len(letters) % 4 == 1)] + "==")
