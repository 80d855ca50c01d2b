"""The text of a part of an Office or OpenDocument file. A line is a paragraph or a table's row."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from headwater_connectors.kit.formats.archives.zips import Zip
from headwater_connectors.kit.formats.documents.parts import Attributes, attribute, local, parse
from headwater_connectors.kit.formats.markup.html_text import BREAK
from headwater_connectors.kit.formats.pieces import BATCH_BYTES, Passage

_PARAGRAPHS = frozenset({"p", "h", "comment"})
_ROWS = frozenset({"tr", "table-row"})
_MARKS = {"tab": "\t", "ptab": "\t", "br": " \t", "cr": " \t", "line-break": " \t", "s": " "}
_MARKS["noBreakHyphen"] = "-"
#: Their text is a position, a style or a picture.
_SILENT = frozenset(
    {"posOffset", "pctWidth", "pctHeight", "tableStyleId", "attrName", "binary-data", "blob"}
    | {"col", "colOff", "row", "rowOff", "config-item", "generator"}
)
#: In OpenDocument, all other text within a paragraph belongs to it.
_BESIDE = frozenset({"creator", "creator-initials", "date", "note-citation", "title", "desc"})
#: The attributes that hold a user's text, by their tags.
_WORDED = {
    **dict.fromkeys(("docPr", "cNvPr"), "descr"),
    **dict.fromkeys(("docVar", "default", "listEntry"), "val"),
    # The values that a pivot table keeps of its source.
    **dict.fromkeys(("s", "n"), "v"),
    **dict.fromkeys(("text", "textarea", "formatted-text"), "current-value"),
    **{"fldSimple": "instr", "textpath": "string", "a": "href", "user-field-decl": "string-value"},
}
_CELL = re.compile(r"[A-Z]{1,3}\d{1,7}")


class _Run(Enum):
    PLAIN = auto()
    INSERTED = auto()
    DELETED = auto()
    FIELD = auto()


_RUNS = {"t": _Run.PLAIN, "delText": _Run.DELETED}
_RUNS |= dict.fromkeys(("instrText", "delInstrText"), _Run.FIELD)


class XmlText:
    """Joins a paragraph's runs, since a program splits a number wherever its format changes."""

    def __init__(self, package: Zip, place: str, *, is_open_document: bool = False) -> None:
        self._package = package
        self._place = self._first_place = place
        self._is_open_document = is_open_document
        self._tags: list[str] = []
        #: A text box or a note puts paragraphs inside a paragraph.
        self._paragraphs: list[list[tuple[str, _Run]]] = []
        self._loose: list[str] = []
        self._out: list[str] = []
        self._size = self._held = self._rows = self._slides = self._insertions = self._copies = 0
        self.passages: list[Passage] = []

    def read(self, name: str) -> Iterator[Passage]:
        try:
            for _ in self.steps(name):
                yield from self.passages
                self.passages.clear()
        except Exception:
            self.flush()
            yield from self.passages
            raise

    def steps(self, name: str) -> Iterator[None]:
        """Parse a part, and pause after each chunk."""
        for _ in parse(self._package, name, self.start, self.end, self.text):
            self._package.content.check_memory(self._held)
            yield
        self.flush()
        yield

    def start(self, name: str, attributes: Attributes) -> None:
        if self._loose:
            self._end_loose()
        self._tags.append(tag := local(name))
        if tag in _WORDED and (words := attribute(attributes, _WORDED[tag])):
            self._write(words)
        if tag in ("comment", "threadedComment") and _CELL.fullmatch(attributes.get("ref", "")):
            self.move_to(f"the comment on {attributes['ref']} in {self._first_place}")
        if tag in _PARAGRAPHS:
            self._paragraphs.append([])
        elif tag in _MARKS and self._paragraphs:
            self._paragraphs[-1].append((_MARKS[tag], _Run.PLAIN))
        elif tag in _ROWS:
            self._rows += 1
        elif tag == "ins":
            self._insertions += 1
        elif tag == "Fallback":
            self._copies += 1
        elif tag == "page" and self._is_open_document and not self._first_place:
            self._slides += 1
            self.move_to(f"slide {self._slides}")

    def text(self, text: str) -> None:
        tag = self._tags[-1]
        if tag in _SILENT:
            return
        self._held += len(text) + 100
        run = _RUNS.get(tag)
        if self._is_open_document and tag not in _BESIDE:
            run = _Run.PLAIN
        if run and self._paragraphs:
            is_inserted = self._insertions and run is _Run.PLAIN
            self._paragraphs[-1].append((text, _Run.INSERTED if is_inserted else run))
        else:
            self._loose.append(text)

    def end(self, name: str) -> None:
        if self._loose:
            self._end_loose()
        tag = self._tags.pop()
        if tag in _PARAGRAPHS:
            self.paragraph(_joined(self._paragraphs.pop()))
        elif tag in _ROWS:
            self._rows -= 1
            self._write("")
        elif tag == "ins":
            self._insertions -= 1
        elif tag == "Fallback":
            self._copies -= 1

    def paragraph(self, text: str) -> None:
        self._write(text)

    def move_to(self, place: str) -> None:
        self.flush()
        self._place = place

    def flush(self) -> None:
        if (text := "".join(self._out)).strip():
            self.passages.append(Passage(text, self._place))
        self._out, self._size = [], 0

    def _end_loose(self) -> None:
        text, self._loose = "".join(self._loose).strip(), []
        if text:
            self._write(text)

    def _write(self, text: str) -> None:
        if not self._paragraphs:
            self._held = 0
        # Word repeats a text box for its older versions.
        if not (self._copies and self._paragraphs):
            goes_on = self._rows or self._paragraphs
            self._out += text, BREAK if goes_on else "\n"
            self._size += len(text) + 1
            if self._size > BATCH_BYTES * (2 if goes_on else 1):
                self.flush()


def _joined(runs: list[tuple[str, _Run]]) -> str:
    """Return a paragraph as it stands, then as it stood before its tracked changes."""
    if len(runs) == 1:
        return runs[0][0]
    kinds = {run for _, run in runs}
    versions: list[tuple[_Run, ...]] = [(_Run.PLAIN, _Run.INSERTED)]
    if _Run.DELETED in kinds:
        versions.append((_Run.PLAIN, _Run.DELETED))
    if _Run.FIELD in kinds:
        versions.append((_Run.FIELD,))
    return BREAK.join("".join(text for text, run in runs if run in each) for each in versions)
