"""What detection learns of a column. None of it holds a sampled value."""

from dataclasses import dataclass

from headwater_graph.model.vocabulary import Evidence, Examination

FINGERPRINT_SIZE = 64
#: In place of a column's name, for what is found in a file or a table as a whole.
WHOLE_ASSET = ""
#: Stands for each digit in a layout, as in `#### #### #### ####`.
DIGIT = "#"
#: Stands for all layouts, where they have letters or are too many to list.
ANY_LAYOUT = "*"


@dataclass(frozen=True, slots=True)
class Finding:
    #: CARD_NUMBER, EMAIL and so on, or a user's own.
    label: str
    evidence: Evidence
    #: The examined rows that hold such a value.
    matches: int = 0
    #: One match, masked.
    example: str | None = None
    #: How the values are written, where each stands alone in its cell. None where they stand in
    #: text, and where that is not known.
    layouts: tuple[str, ...] | None = None
    #: Where the first few matches are, such as "row 17", "line 4" or "page 3".
    places: tuple[str, ...] | None = None
    #: Where the matches lie inside JSON or XML values, such as "card.number". None where that is
    #: not known of every match.
    paths: tuple[str, ...] | None = None
    #: Set once reading every row of a table has found it, so that a later sample does not retire
    #: it: the filled rows among which `matches` were counted.
    among: int | None = None


@dataclass(frozen=True, slots=True)
class ColumnProfile:
    name: str
    #: None where the column was not sampled.
    rows: int | None = None
    #: The examined rows in which it is neither null nor blank.
    filled: int = 0
    findings: tuple[Finding, ...] = ()
    #: The smallest keyed hashes of its distinct values, ascending, each below 2**62. Empty where
    #: the values are too few or too ordinary for an overlap to mean anything.
    fingerprint: tuple[int, ...] = ()
    distinct: int = 0
    #: What its values may hold, although more speaks against it.
    doubts: tuple[Finding, ...] | None = None
    #: Why its sample proves nothing, although its table was read.
    not_sampled: str | None = None


@dataclass(frozen=True, slots=True)
class Extent:
    """How much of a table or a file was examined. A text's rows are its lines."""

    examination: Examination
    rows_examined: int | None = None
    #: All that it has, where that is known.
    rows: int | None = None
    #: A sentence that says why it was not examined whole.
    reason: str | None = None
    #: `rows` is the catalog's estimate.
    rows_estimated: bool | None = None


@dataclass(frozen=True, slots=True)
class LabelPattern:
    """A user's own label. With both expressions, both must match."""

    label: str
    #: A regular expression that is searched for in each value.
    values: str | None = None
    #: And one that is searched for in the column's name, in any case.
    column_name: str | None = None
