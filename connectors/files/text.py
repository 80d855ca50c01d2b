"""Text in whatever encoding it was saved, a line at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager

import charset_normalizer

from connectors.files.content import Content
from connectors.files.table import BadFile

_START_BYTES = 65_536
# UTF-32 goes first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_OTHER_SCRIPTS = ["cp932", "gb18030", "cp949", "big5", "euc_jp", "cp1251", "cp1253", "cp1256"]
#: Hive separates its fields with 0x01.
_CONTROL = re.compile(r"[\x00\x02-\x08\x0e-\x19\x1c-\x1e]")
#: What a copy from a chat or a wiki brings along.
_FENCE = re.compile(r"```\w*\n?")
_MOST_CONTROLS = 0.03
_OR_WINDOWS = "headwater-windows-1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Byte by byte, since a UTF-8 file that a Windows program has added to holds both."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_OR_WINDOWS, _as_windows_1252)


class Text:
    def __init__(self, content: Content) -> None:
        self._content = content
        self.longest_row = content.limits.max_row_characters
        start = content.start(_START_BYTES)
        self._encoding = _encoding_of(start)
        self.start = start.decode(self._encoding, _OR_WINDOWS)
        controls = len(_CONTROL.findall(self.start))
        if controls > max(len(self.start) * _MOST_CONTROLS, 1):
            raise BadFile("it holds binary data, not text")

    @contextmanager
    def open(self) -> Iterator[io.TextIOWrapper]:
        with self._content.open() as stream:
            yield io.TextIOWrapper(stream, self._encoding, _OR_WINDOWS)

    def lines(self) -> Iterator[str]:
        """Each ends with LF, whatever the file has."""
        with self.open() as text:
            while line := text.readline(self.longest_row + 1):
                self.check_length(len(line))
                if _FENCE.fullmatch(line):
                    continue
                # DOS programs end a file with Ctrl-Z, and joining files leaves marks inside.
                yield line.lstrip("\ufeff\x1a")

    def check_length(self, row: int) -> None:
        if row > self.longest_row:
            raise BadFile(
                f"a row is longer than the limit of {self.longest_row:,} characters"
                " (HEADWATER_MAX_ROW_CHARACTERS)"
            )


def _encoding_of(start: bytes) -> str:
    if marked := next((name for mark, name in _MARKS if start.startswith(mark)), None):
        return marked
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 10 and min(even, odd) < max(even, odd) / 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    undecoded = codecs.utf_8_decode(start, "replace", False)[0].count("\ufffd")
    high = sum(map(len, re.findall(rb"[\x80-\xff]+", start)))
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", start)))
    # Western accents stand alone among ASCII letters. Guessing from so few goes wrong.
    if undecoded <= high / 10 or in_runs < high / 3:
        return "utf-8"
    lines = [line for line in start.splitlines()[:-1] or [start] if not line.isascii()]
    guess = charset_normalizer.from_bytes(b"\n".join(lines), cp_isolation=_OTHER_SCRIPTS).best()
    return guess.encoding if guess else "utf-8"
