"""Which row of a grid is its header, if any is."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from statistics import median_high

from headwater_analysis.detection.catalogue.secrets import looks_like_password
from headwater_connectors.kit.formats.header_words import (
    COMMON_PASSWORD,
    has_header_word,
    is_typical_name,
)
from headwater_connectors.kit.formats.naming import may_be_a_name, may_be_sensitive
from headwater_graph.common.secret_names import is_secret_name

Cells = Sequence[str]

_DEEPEST_HEADER = 40
_ROWS_COMPARED = 30
_NULLS = frozenset({"", "null", "none", "nan", "n/a", "na", "#n/a", "-"})
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_KINDS = {
    "year": r"(19|20)\d\d",
    "date": r"(\d{4}[-/.]\d\d?([-/.]\d\d?)?|\d\d?[-/.]\d\d?[-/.]\d{2,4})([ T]\d.*)?"
    rf"|(\d\d?[ -])?{_MONTH}[ -](\d\d?,? )?\d{{2,4}}|\d\d?:\d\d(:\d\d.*)?",
    "number": r"[-+\u2212($€£¥ ]*[.,]?\d[\d.,' \u00a0\u202f()-]*(e[-+]?\d+)?[ %)$€£]*",
    "truth": r"true|false|t|f|yes|no",
    "code": r"[0-9a-f-]{16,}|\S+@\S+\.\w+|\w+://.*|[\[{].*[\]}]",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{form})" for kind, form in _KINDS.items()), re.IGNORECASE)
_WORDS, _DIGITS = re.compile(r"[^\W\d]+(?: [^\W\d]+)*"), re.compile(r"\d+")
_NUMBERED_NAME = re.compile(r"[A-Za-z.-]+\d{1,4}|[A-Za-z.-]+[#?*%$]")
_SNAKE_CASE = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)+")
_PROPER_NAME = re.compile(r"[^\W\d_][^\W\d_A-Z]+(,? [A-Z][\w.'-]*)+")


def find_header(rows: Sequence[Cells]) -> tuple[int | None, int]:
    """Return the indexes of the header and of the first data row, among a grid's first rows."""
    filled = [index for index, row in enumerate(rows) if any(row)]
    best: _Candidate | None = None
    first_data = None
    for order, index in enumerate(filled[:_DEEPEST_HEADER]):
        below = [rows[at] for at in filled[order + 1 :] if not repeats(rows[at], rows[index])]
        row = _Candidate(index, rows[index], below)
        if not row.spans_the_table:
            continue
        if row.score < 0:
            if not _is_preamble(rows, index):
                first_data = index
                break
        elif best is None or row.displaces(best, rows[best.index + 1 : index]):
            best = row
    if best is not None:
        return best.index, best.index + 1
    start = first_data or 0
    # Sparse rows of data look like titles, and it is the lesser harm to keep a title.
    while start and (above := rows[start - 1]) and (len(above) == len(rows[start])):
        start -= 1
    sensitive = (at for at in range(start) if any(map(may_be_sensitive, rows[at])))
    return None, next(sensitive, start)


def repeats(row: Cells, header: Cells) -> bool:
    """Tell whether a row repeats a header of several cells, as in files joined end to end."""
    return row == header and _filled(header) > 1


def starts_with_header(rows: Sequence[Cells]) -> bool:
    """Tell whether the first row is clearly a header. `find_header` also accepts less proof."""
    return bool(rows) and _Candidate(0, rows[0], rows[1:]).score > 0


def _is_preamble(rows: Sequence[Cells], index: int) -> bool:
    """Lines such as `Exported,2026-01-31`, which an empty row or a wider header follows."""
    if _filled(rows[index]) != 2 or _kind(next(filter(None, rows[index]))) != "text":
        return False
    for at in range(index + 1, min(len(rows) - 1, _DEEPEST_HEADER)):
        if _filled(rows[at]) > 2 or (any(rows[at]) and not any(rows[at - 1])):
            return _Candidate(at, rows[at], [row for row in rows[at + 1 :] if any(row)]).score >= 0
    return False


class _Candidate:
    def __init__(self, index: int, cells: Cells, below: Sequence[Cells]) -> None:
        self.index = index
        self.filled = _filled(cells)
        self._cells = cells
        self._below = below

    @property
    def spans_the_table(self) -> bool:
        """Whether it is about as wide as the rows below, unlike a title or a comment."""
        uneven = self.filled == 1 or any(len(row) != len(self._cells) for row in self._below)
        if self._cells[0].startswith("# ") and uneven:
            return False
        usual = median_high(map(_filled, self._below)) if self._below else 0
        if self.filled * 2 > usual:
            return True
        # pandas leaves the name of its index out.
        return usual == 2 == len(self._cells) and not self._cells[0]

    @cached_property
    def score(self) -> float:
        """Above 0 where it differs from the rows below as a header does; below 0 for data."""
        below = self._below[:_ROWS_COMPARED]
        columns = [
            (cell, [row[at] for row in below if at < len(row) and _kind(row[at])])
            for at, cell in enumerate(self._cells)
            if _kind(cell)
        ]
        if _is_login(columns):
            return -1
        votes = [_vote(*each) for each in columns]
        return sum(votes) - (0.1 if min(votes, default=-1) < 0 else 0)

    def displaces(self, earlier: "_Candidate", between: Sequence[Cells]) -> bool:
        parted = bool(between) and not any(between[-1])
        if self.score <= 0:
            return earlier.filled == 1 and self.filled > 2
        if self.filled == 1 == earlier.filled:
            # In a single column an empty row is also a null, so only the next row can be meant.
            better = self.score > earlier.score or (parted and self.score == earlier.score)
            return better and not any(map(any, between))
        wider = self.filled > earlier.filled
        return (wider or (parted and self.filled == earlier.filled)) and self.score >= earlier.score


def _vote(cell: str, column: list[str]) -> float:
    kind = _kind(cell)
    kinds = Counter(map(_kind, column))
    usual = kinds.most_common(1)[0][0] if kinds else None
    if not may_be_a_name(cell) and may_be_sensitive(cell):
        return -3 if usual is None or any(map(may_be_sensitive, column)) else -1
    if kind == "year" and usual == "number" and not kinds["year"]:
        return 0
    if kind == "date" and usual == "number":
        return 0.5
    if kind == "truth" and not kinds["truth"]:
        return 0
    if kind != "text" or cell in column:
        return -1
    familiar = is_typical_name(cell)
    if column and kinds["text"] * 2 < len(column) and not _has_marks_of_password(cell):
        return 1.5 if familiar else 1
    if any(map(str.isdigit, cell)) and _most(_outline(v) == _outline(cell) for v in column):
        return -1
    if _is_password(cell) and _most(len(value) > 4 and " " not in value for value in column):
        return -1
    if not column and _has_marks_of_password(cell):
        return -1
    if familiar:
        return 0.6
    if _PROPER_NAME.fullmatch(cell) and _most(bool(_PROPER_NAME.fullmatch(v)) for v in column):
        return -0.4
    return -0.4 if cell.count(" ") > 4 and _most(value.count(" ") > 3 for value in column) else 0


def _is_password(cell: str) -> bool:
    """Unlike `hunter2` and `Summer2024!`, the names `address2`, `line_2` and `FY2024` are none."""
    if cell.isupper():
        return False
    is_numbered_name = _NUMBERED_NAME.fullmatch(cell) and has_header_word(cell)
    if is_numbered_name and is_secret_name(cell):
        # `password2` is a form's second field, and `password123` what was typed into it.
        return cell[-2:].isdigit()
    return looks_like_password(cell) and not is_numbered_name and not _SNAKE_CASE.fullmatch(cell)


def _has_marks_of_password(cell: str) -> bool:
    """Above numbers, a name such as `log2FC` is far likelier, unless it also has marks."""
    return _is_password(cell) and any(map(str.isdigit, cell)) and not set(cell).isdisjoint("!@$&*")


def _is_login(columns: Sequence[tuple[str, list[str]]]) -> bool:
    """Whether a row is the first in a list of logins, though its own password is a plain word.

    Plain words alone do not show it: `Sender,Recipient` looks just like the rows below it.
    """
    is_uniform = len({_style(cell) for cell, _ in columns}) == 1
    for at, (cell, column) in enumerate(columns):
        if not _lists_passwords(column) or len(cell) < 4 or has_header_word(cell):
            continue
        # A header's cells share a style, and a password has its own.
        judged = columns if is_uniform else (*columns[:at], *columns[at + 1 :])
        if all(_blends_in(*each) for each in judged):
            return True
    return False


def _lists_passwords(column: list[str]) -> bool:
    """Codes mix letters and digits too, but all in one way."""
    if any(map(COMMON_PASSWORD.fullmatch, column)):
        return _most(" " not in value for value in column)
    is_varied = not _most(_outline(v) == _outline(column[0]) for v in column[1:])
    return is_varied and sum(map(_is_password, column)) * 3 >= len(column) > 1


def _blends_in(cell: str, column: list[str]) -> bool:
    """Whether it is a word like those below it, as `Ada` is above `Grace` and `Alan`."""
    # Where values repeat and the cell is none of them, it names them.
    is_category = len(set(column)) * 2 <= len(column) and len(column) > 3
    if len(cell) < 3 or cell.count(" ") > 1 or is_category or has_header_word(cell):
        return False
    return _most(_style(value) == _style(cell) for value in column)


def _style(cell: str) -> tuple[bool, ...]:
    return cell[0].isupper(), cell.isupper(), "_" in cell


def passwords_in(header: Cells) -> list[str]:
    """Find the passwords in a stored header such as `alice,hunter2`, without its rows."""
    passwords = [cell for cell in header if _is_password(cell)]
    others = [cell for cell in header if cell not in passwords]
    is_login = others and len(header) <= 4 and not any(map(has_header_word, others))
    # As `Budget,Plan2024` is.
    is_titled = all(cell[0].isupper() and not _has_marks_of_password(cell) for cell in header)
    return passwords if is_login and not is_titled else []


def _most(answers: Iterable[bool]) -> bool:
    return sum(1 if answer else -1 for answer in answers) > 0


@lru_cache(maxsize=4096)
def _kind(cell: str) -> str | None:
    if cell.lower() in _NULLS:
        return None
    return found.lastgroup if (found := _KIND.fullmatch(cell[:200])) else "text"


@lru_cache(maxsize=4096)
def _outline(cell: str) -> str:
    return _WORDS.sub("a", _DIGITS.sub("9", cell[:200]))


def _filled(row: Cells) -> int:
    return sum(map(bool, row))
