"""What shapes the rows of a query, as against what flows into its columns."""

from dataclasses import dataclass

from graph_schema.vocabulary import Derivation
from sql_lineage.query.rows import Rows
from sql_lineage.query.values import Doubt, Origin, Table, Value
from sql_lineage.text.piece import Piece


class Trail:
    """Each CTE and temporary table has its own, which counts only where it is read."""

    __slots__ = ("doubts", "implied", "inputs", "named", "piece", "shaping", "uses")

    def __init__(self) -> None:
        self.inputs: dict[Table, None] = {}
        self.shaping: dict[tuple[Origin, Derivation], None] = {}
        #: Columns that shape the rows without any clause that says so, such as those that a PIVOT
        #: groups by. They are listed only if no other edge accounts for them.
        self.implied: dict[Origin, Derivation] = {}
        self.doubts: set[Doubt] = set()
        self.named: dict[Origin, object] = {}
        self.uses: dict[Trail, None] = {}
        #: For a whole statement: its place in the script, and its text.
        self.piece: tuple[int, Piece] | None = None

    def shape(self, value: Value, derivation: Derivation) -> None:
        shaping = self.shaping
        for origin in value.flows:
            shaping[origin, derivation] = None
        if value.doubts:
            self.doubts.update(value.doubts)

    def imply(self, value: Value, derivation: Derivation) -> None:
        self.implied.update(dict.fromkeys(value.flows, derivation))
        self.doubts.update(value.doubts)

    def reach(self) -> list["Trail"]:
        """This trail and all that it uses, each once."""
        found, seen = [self], {self}
        for trail in found:
            for used in trail.uses:
                if used not in seen:
                    seen.add(used)
                    found.append(used)
        return found


@dataclass(frozen=True, slots=True)
class Interim:
    """A CTE, a temporary table or a variable. Lineage is resolved through it."""

    rows: Rows
    trail: Trail
    #: Columns that an INSERT without a column list passes over.
    automatic: frozenset[str] = frozenset()
    #: The script has put nothing into it, so that its rows come from elsewhere or from later on.
    unfilled: bool = False
