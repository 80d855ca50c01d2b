"""Text in whatever encoding it was saved, a line or a block at a time."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager

from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.errors import BadFile
from headwater_connectors.kit.formats.file_names import format_of
from headwater_connectors.kit.formats.pieces import BATCH_BYTES, FileType, Passage, Piece
from headwater_graph.common.text import NotText, encoding_of

#: What a copy from a chat or a wiki brings along.
_FENCE = re.compile(r"```\w*\n?")
#: Each matches up to the last place of its kind. The earlier ones are less likely within a value.
_BREAKS = tuple(
    map(re.compile, (r"(?s).*\n", r"(?s).*[a-z.] (?=[A-Za-z])", r"(?s).*[,;>]", r"(?s).*\s"))
)
#: A crash or a rotation leaves zeros among a log's lines.
_HOLE = re.compile(rb"(?:\A|(?<=[\n -~]))\0{64,}+(?=[\n -~])")
_LINES = re.compile(rb"(?:\n[\t -~]{10,500}+\r?){5}")
#: So far from a block's end is a break looked for.
_BREAK_REACH = 100_000


class Text:
    def __init__(self, content: Content) -> None:
        """Raises `NotText`."""
        self.content = content
        self.named = format_of(content.name)
        self.longest_row = content.limits.max_row_characters
        start = _HOLE.sub(b"", content.start) if _LINES.search(content.start) else content.start
        self._encoding = "cp037" if _is_ebcdic(start) else encoding_of(start)
        text = content.start.decode(self._encoding, "replace")
        self.start = text[fence.end() :] if (fence := _FENCE.match(text)) else text

    @contextmanager
    def open(self, encoding: str | None = None) -> Iterator[io.TextIOWrapper]:
        with self.content.open() as stream:
            yield io.TextIOWrapper(stream, encoding or self._encoding, "replace")

    def lines(self) -> Iterator[str]:
        """Stream the lines, each ending in LF whatever the file has."""
        with self.open() as text:
            yield from self.lines_from(text)

    def lines_from(self, text: io.TextIOBase) -> Iterator[str]:
        while line := text.readline(self.longest_row + 1):
            self.check_length(len(line))
            # DOS programs end a file with Ctrl-Z, and joining files leaves marks inside.
            if (line := line.lstrip("\ufeff\x1a")) and not _FENCE.fullmatch(line):
                yield line

    def check_length(self, row: int) -> None:
        if row > self.longest_row:
            raise BadFile(
                f"a row is longer than the limit of {self.longest_row:,} characters"
                " (HEADWATER_MAX_ROW_CHARACTERS)"
            )


def _is_ebcdic(start: bytes) -> bool:
    """Know a mainframe's records by their padding. chardet takes them for Russian."""
    sample = start[:4000]
    if (sample.count(b"\x40\x40") + sample.count(b"\xf0\xf0")) * 50 <= len(sample):
        return False
    plain = re.findall(r"[ 0-9A-Z]", text := sample.decode("cp037"))
    if len(plain) * 2 < len(text) or not re.search(r"\w\w", text, re.ASCII):
        return False
    if re.search(r"[\x01-\x08\x0c\x0e-\x1f]", text[:-1]):
        raise NotText("it is EBCDIC with packed or binary fields")
    return True


class Window:
    """The part of a text that a reader is at, for formats that do not go by lines."""

    def __init__(self, stream: io.TextIOBase) -> None:
        self._stream = stream
        self.text = ""
        self.at = 0
        #: Nothing follows `text`.
        self.is_last = False

    def ensure(self, size: int) -> bool:
        """Have so many characters ahead, if there are as many. Tell whether any were added."""
        if self.is_last or len(self.text) - self.at >= size:
            return False
        more = self._stream.read(size)
        self.text, self.at, self.is_last = self.text[self.at :] + more, 0, len(more) < size
        return True

    def widen(self, most: int) -> bool:
        """Look twice as far ahead, up to about `most`. Tell whether that was possible."""
        ahead = len(self.text) - self.at
        return ahead < most and self.ensure(ahead + 1)


def last_break(block: str) -> int:
    """Return the last place in a long text where it can be cut without cutting a value."""
    breaks = (each.match(block, max(len(block) - _BREAK_REACH, 0)) for each in _BREAKS)
    return found.end() if (found := next(filter(None, breaks), None)) else len(block)


def blocks(stream: io.TextIOBase, size: int = BATCH_BYTES) -> Iterator[str]:
    """Stream a text in blocks that end where no value can go on."""
    rest = ""
    while len(block := rest + stream.read(size)) - len(rest) == size:
        end = last_break(block)
        yield block[:end]
        rest = block[end:]
    yield block


def read_text(text: Text) -> Iterator[Piece]:
    """Read any text as it stands. Its lines may be of any length."""
    yield FileType("text")
    with text.open() as stream:
        yield from map(Passage, blocks(stream))
