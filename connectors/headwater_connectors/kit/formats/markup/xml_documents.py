"""XML of any size. No entity that it declares is expanded, and nothing is fetched."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import chain
from xml.parsers import expat

from headwater_connectors.kit.formats.errors import OtherFormat
from headwater_connectors.kit.formats.markup.html_text import BREAK
from headwater_connectors.kit.formats.paths import Node, Paths
from headwater_connectors.kit.formats.pieces import FileType, Passage, Piece
from headwater_connectors.kit.formats.text import Text, blocks, last_break

_BLOCK = 1 << 20
_DEEPEST = 10_000
_START = re.compile(r"\s*<[?!A-Za-z_]")
_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_PROLOG = re.compile(r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+", re.S)
_CONTROLS = bytes.maketrans(bytes([*range(9), 11, 12, *range(14, 32)]), b" " * 29)
#: An entity that XML does not define, and a bare ampersand, are kept as text.
_AMPERSAND = re.compile(rb"&(?!(?:lt|gt|amp|quot|apos|#\d+|#x[0-9A-Fa-f]+);)")
#: These have their real name in an attribute, as in `<field name="cvv">`.
_NAMELESS = frozenset({"add", "attribute", "column", "entry", "field", "param", "property"})
#: A child's text that is shorter than a card number may be a part of its parent's.
_LONGEST_PART = 12


def read_xml(text: Text) -> Iterator[Piece]:
    """Read elements and attributes by their paths. From a fault on, the rest is read as text."""
    if not _START.match(text.start):
        raise OtherFormat("it is not XML")
    with text.open(_declared_encoding(text.content.start)) as stream:
        rest = blocks(stream, _BLOCK)
        first = next(rest)
        prolog = found[0] if (found := _PROLOG.match(first)) else ""
        document = _Document(text.longest_row)
        if not document.feed(first[len(prolog) :]):
            raise OtherFormat("it is not well-formed XML")
        yield FileType("XML")
        if prolog.strip():
            yield Passage(prolog, "the prolog")
        for block in rest:
            yield from document.take()
            if not document.feed(block):
                break
        yield from document.end()
        place = f"line {document.line + prolog.count(chr(10))} or later"
        for block in filter(str.strip, chain([document.unread()], rest)):
            yield Passage(unescape(block), place)


def _declared_encoding(start: bytes) -> str | None:
    """Programs often declare one encoding and write another, so it must fit the bytes."""
    if not (declared := _ENCODING.match(start)):
        return None
    try:
        encoding = declared[1].decode()
        return encoding if start[: start.rfind(b">") + 1].decode(encoding)[:2] == "<?" else None
    except (LookupError, ValueError):
        return None


class _TooDeep(Exception):
    pass


class _Document:
    def __init__(self, longest: int) -> None:
        self._longest = longest
        self._paths = Paths()
        #: The text of the open elements. A tuple holds what a child has already given.
        self._parts: list[str | tuple[str]] = []
        #: Each open element, with where its text starts among the parts.
        self._open: list[tuple[Node, int]] = [(self._paths.root, 0)]
        self._parser = parser = expat.ParserCreate("utf-8")
        # Inside an element nothing can be declared, and several documents can follow each other.
        parser.Parse(b"<_>")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._parts.append
        parser.CommentHandler = self._aside
        parser.ProcessingInstructionHandler = lambda *words: self._aside(" ".join(words))
        #: What was fed from `_held_at` on. All before `_read_to` has been taken in.
        self._held = b""
        self._held_at = self._read_to = len(b"<_>")
        self.line = 1

    def feed(self, block: str) -> bool:
        """Parse the next block, and tell whether more can follow."""
        data = _AMPERSAND.sub(b"&amp;", block.encode(errors="replace").translate(_CONTROLS))
        self._held += data
        try:
            self._parser.Parse(data)
        except (expat.ExpatError, _TooDeep):
            return False
        finally:
            self.line = self._parser.CurrentLineNumber
        self._read_to = max(self._read_to, self._parser.CurrentByteIndex)
        self._held, self._held_at = self._held[self._read_to - self._held_at :], self._read_to
        return len(self._held) <= self._longest

    def unread(self) -> str:
        return self._held[self._read_to - self._held_at :].decode(errors="replace")

    def take(self) -> Iterator[Piece]:
        """Yield the values so far. Of a long text, only what follows its last break is kept."""
        ends = [start for _, start in self._open[1:]] + [len(self._parts)]
        texts = [self._parts[start:end] for (_, start), end in zip(self._open, ends, strict=True)]
        self._parts.clear()
        for depth, parts in enumerate(texts):
            node = self._open[depth][0]
            self._open[depth] = (node, len(self._parts))
            text = _joined(parts)
            end = last_break(text) if len(text) > _BLOCK else 0
            if end:
                self._paths.add(node, text[:end])
            self._parts += [text[end:]] if text else []
        return self._paths.take()

    def end(self) -> Iterator[Piece]:
        # This hands over the text that the parser has buffered.
        self._parser.buffer_text = False
        while self._open:
            self._close()
        return self._paths.take()

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        paths, name = self._paths, name.rpartition(":")[2]
        node = paths.child(self._open[-1][0], name)
        if attributes:
            if name in _NAMELESS and (key := attributes.get("name") or attributes.get("key")):
                node = paths.child(node, key)
            for key, value in attributes.items():
                paths.values[paths.child(node, key.rpartition(":")[2])].append(value)
        self._open.append((node, len(self._parts)))
        if len(self._open) > _DEEPEST:
            raise _TooDeep

    def _end(self, name: str) -> None:
        self._read_to = self._parser.CurrentByteIndex
        if len(self._open) > 1:
            self._close()

    def _close(self) -> None:
        node, start = self._open.pop()
        parts = self._parts[start:]
        text = parts[0] if len(parts) == 1 and isinstance(parts[0], str) else _joined(parts)
        if value := text.strip():
            self._paths.values[node].append(value)
        self._parts[start:] = [(text if 0 < len(text) <= _LONGEST_PART else BREAK,)]

    def _aside(self, text: str) -> None:
        self._paths.add(self._paths.child(self._open[-1][0], "(comment)"), text)


def _joined(parts: list[str | tuple[str]]) -> str:
    """Return an element's text with its children's, or nothing where it has none of its own."""
    if not any(isinstance(part, str) and not part.isspace() for part in parts):
        return ""
    return "".join(part if isinstance(part, str) else part[0] for part in parts)
