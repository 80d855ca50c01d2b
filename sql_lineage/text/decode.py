"""The bytes of a script file, as text."""

import codecs

from graph_schema.errors import InvalidInput

# UTF-32 goes first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SIGNATURES = (
    (b"SQLite format 3\0", "a SQLite database"),
    (b"PGDMP", "a pg_dump archive, which pg_restore -f turns into SQL"),
    (b"\x1f\x8b", "a gzip archive"),
    (b"PK\x03\x04", "a zip archive"),
    (b"\xfd7zXZ", "an xz archive"),
    (b"\x28\xb5\x2f\xfd", "a zstd archive"),
    (b"%PDF-", "a PDF document"),
    (b"\x89PNG", "an image"),
)
_SAMPLE = 8192
_CONTROLS = frozenset(map(chr, range(32))) - frozenset("\t\n\v\f\r\x1a\x1b")
#: Dumps hold raw bytes in their literals, so control characters count only in such a share.
_MOST_CONTROLS = 0.05
#: Windows-1252, with its five unassigned bytes read as Latin-1, as Windows itself does.
_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)
}


def decode_script(data: bytes) -> str:
    """Return the text with LF line ends and no byte-order mark."""
    for signature, what in _SIGNATURES:
        if data.startswith(signature):
            raise InvalidInput(f"This is not SQL text: it is {what}.")
    text = _decode(data)
    sample = text[:_SAMPLE]
    if sum(char in _CONTROLS for char in sample) > len(sample) * _MOST_CONTROLS:
        raise InvalidInput("This is not SQL text: it holds binary data.")
    # DOS editors end a file with Ctrl-Z.
    return normalise_text(text.removesuffix("\x1a"))


def normalise_text(text: str) -> str:
    text = text.lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _decode(data: bytes) -> str:
    marked = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding := marked or _wide_encoding(data[:_SAMPLE]):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            cause = f"damaged {encoding[:6].upper()}" if marked else "binary data"
            raise InvalidInput(f"This is not SQL text: it holds {cause}.") from None
    try:
        return data.decode()
    except UnicodeDecodeError:
        # Byte by byte, since a UTF-8 file that a Windows editor has touched holds both.
        return data.decode(errors="surrogateescape").translate(_WINDOWS_1252)


def _wide_encoding(sample: bytes) -> str | None:
    """SQL is largely ASCII, so its zero bytes tell the width and the byte order."""

    def zeros(offset: int, step: int) -> float:
        column = sample[offset::step]
        return column.count(0) / max(len(column), 1)

    if b"\0" not in sample:
        return None
    if zeros(2, 4) > 0.9 and zeros(3, 4) == 1 and zeros(0, 4) < 0.1:
        return "utf-32-le"
    if zeros(1, 4) > 0.9 and zeros(0, 4) == 1 and zeros(3, 4) < 0.1:
        return "utf-32-be"
    if zeros(1, 2) > 0.2 and zeros(0, 2) < zeros(1, 2) / 4:
        return "utf-16-le"
    if zeros(0, 2) > 0.2 and zeros(1, 2) < zeros(0, 2) / 4:
        return "utf-16-be"
    return None
