"""Email: one message, or a mailbox of them. An attachment is a file inside it."""

import email
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import Header, decode_header
from email.message import Message
from functools import partial

from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.documents.mail_marks import MAILBOX, MESSAGE
from headwater_connectors.kit.formats.errors import (
    BadFile,
    OtherFormat,
    OverLimit,
    cause_without_content,
)
from headwater_connectors.kit.formats.markup.html_text import html_text
from headwater_connectors.kit.formats.pieces import FileType, LeftOut, Member, Passage, Piece
from headwater_connectors.kit.formats.text import Text
from headwater_graph.common.text import normalise_text

#: Parsing takes about so many times a message's size in memory.
_COST = 8
_LONGEST_LINE = 1 << 20
_SEPARATOR = re.compile(rb"From \S* .*\d:\d\d.*\d{4}|From (-|MAILER-DAEMON)\s")
#: Ids look like email addresses, and signatures hold anything by chance.
_MACHINE_HEADERS = re.compile(
    r"(?i).*(message-id|content-id|signature|antispam.*)|references|in-reply-to|arc-.*|thread-index"
    r"|content-(type|transfer-encoding)|mime-version"
)
_ENCRYPTED_TYPES = re.compile(r"multipart/encrypted|application/(x-)?pkcs7-mime")
_UUENCODED = re.compile(r"^begin [0-7]{3} .*\n[ -`]{2}", re.MULTILINE)
_ENCRYPTED = LeftOut("a message in it is encrypted, or wrapped in S/MIME")


def read_message(content: Content) -> Iterator[Piece]:
    with content.open() as stream:
        yield from _one_message(stream.read, content)


def read_mailbox(content: Content) -> Iterator[Piece]:
    with content.open() as stream:
        yield from _mailbox(stream.readline, content)


def read_resaved(text: Text) -> Iterator[Piece]:
    """Read mail that an editor saved in another encoding, or with other line ends."""
    start = normalise_text(text.start).encode()
    is_mailbox = re.match(MAILBOX, start)
    if not (is_mailbox or re.match(MESSAGE, start)):
        raise OtherFormat
    with text.open() as stream:
        if is_mailbox:
            yield from _mailbox(lambda size: stream.readline(size).encode(), text.content)
        else:
            yield from _one_message(lambda size: stream.read(size).encode(), text.content)


def _one_message(read: Callable[[int], bytes], content: Content) -> Iterator[Piece]:
    yield FileType("email")
    data = read(content.limits.max_file_memory_bytes // _COST + 1)
    size = len(data)
    # Apple Mail puts the message's length before it.
    data = re.sub(rb"\A(\xef\xbb\xbf|\d+ *\n)?\s*", b"", data)
    yield from _message(data, size, content, "the message", ())


def _mailbox(read_line: Callable[[int], bytes], content: Content) -> Iterator[Piece]:
    yield FileType("mailbox")
    cause = None
    for number, (data, size) in enumerate(_messages(read_line, content), 1):
        place = f"message {number}"
        try:
            yield from _message(data, size, content, place, (place,))
        except OverLimit:
            raise
        except (BadFile, RecursionError, ValueError) as error:
            cause = cause or f"in {place}, {cause_without_content(error)}"
    if cause:
        raise BadFile(cause)


def _messages(read_line: Callable[[int], bytes], content: Content) -> Iterator[tuple[bytes, int]]:
    """Yield each message with its size. Of one that is too large, only the start is kept."""
    data, size = bytearray(), 0
    most = content.limits.max_file_memory_bytes // _COST
    for line in iter(partial(read_line, _LONGEST_LINE), b""):
        if size and line.startswith(b"From ") and _SEPARATOR.match(line[:200]):
            yield bytes(data), size
            data, size = bytearray(), 0
        if (size := size + len(line)) <= most:
            data += line
    yield bytes(data), size


def _message(
    data: bytes, size: int, content: Content, place: str, folder: tuple[str, ...]
) -> Iterator[Piece]:
    texts = []
    for part in email.message_from_bytes(data).walk():
        shown = ((key, value) for key, value in part.items() if not _MACHINE_HEADERS.fullmatch(key))
        texts += [f"{key}: {_header(value)}" for key, value in shown]
        texts += filter(None, (part.preamble, part.epilogue))
        kind = part.get_content_type()
        if _ENCRYPTED_TYPES.fullmatch(kind):
            yield _ENCRYPTED
        if part.is_multipart() and not _is_encoded(part):
            continue
        body, name = _body(part), _header(part.get_filename() or "")
        is_text = kind in ("text/plain", "text/html", "text/enriched") or "multipart" in kind
        if is_text and not name and part.get_content_disposition() != "attachment":
            text = _decoded(body, part.get_content_charset())
            if part.get_param("format") == "flowed":
                text = re.sub(r" \r?\n", "" if part.get_param("delsp") == "yes" else " ", text)
            texts.append(html_text(text) if kind == "text/html" else text)
            if "-----BEGIN PGP MESSAGE-----" in text:
                yield _ENCRYPTED
            if "multipart" in kind or _UUENCODED.search(text):
                yield LeftOut("a message in it has parts that could not be told apart or decoded")
        elif body and not kind.endswith("-signature"):
            name = re.split(r"[/\\]", name)[-1] or "attachment"
            yield Member(
                (*folder, name), content.inside(name, partial(io.BytesIO, body), len(body))
            )
    yield Passage("\n".join(texts).encode(errors="replace"), place)
    content.check_memory(size * _COST)


def _is_encoded(part: Message) -> bool:
    """Some programs encode a forwarded message, which the standard forbids."""
    encoding = str(part.get("content-transfer-encoding", "")).strip().lower()
    return part.get_content_maintype() == "message" and encoding in ("base64", "quoted-printable")


def _body(part: Message) -> bytes:
    if part.is_multipart():
        # It was parsed as a message while still encoded. It is not to be walked as one.
        inner: list[Message] = part.get_payload()  # type: ignore[assignment]
        part.set_payload("".join(each.as_string() for each in inner).lstrip())
    if encoding := part.get("content-transfer-encoding"):
        part.replace_header("content-transfer-encoding", str(encoding).strip())
    body = part.get_payload(decode=True)
    return body if isinstance(body, bytes) else b""


def _header(value: str | Header) -> str:
    with suppress(HeaderParseError, UnicodeError):
        words = decode_header(value)
        value = "".join(w if isinstance(w, str) else _decoded(w, charset) for w, charset in words)
    return re.sub(r"\r?\n", "", str(value))


def _decoded(data: bytes, charset: str | None) -> str:
    with suppress(LookupError, ValueError):
        return data.decode(charset or "utf-8", "replace")
    return data.decode(errors="replace")
