"""One statement of a script, as text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from headwater_analysis.sql.text.flow import Arm

NOT_SQL = "The routine's body is not SQL."
DYNAMIC_REASON = "This SQL is put together when it runs."
FILLED_BY_CALL = "A called procedure fills its variables."
#: The text of the piece that marks where a routine ends early.
ENDS = "RETURN"
#: The variable that a function's RETURN fills. No statement can spell it.
RETURNED = "returned value"


def name_parts(name: str) -> list[str]:
    """Split a dotted name into its parts, in lower case and without quotes."""
    return [part.strip('"`[] ').lower() for part in name.split(".")]


def unknown_parts_reason(names: Iterable[str]) -> str:
    return f"{DYNAMIC_REASON[:-1]}, and the value of {', '.join(names)} is not known."


class PieceKind(Enum):
    #: A statement for the parser.
    STATEMENT = auto()
    #: psql's \copy, written as the COPY that it stands for. Its file is the client's.
    CLIENT_COPY = auto()
    #: SQL that could not be folded, or a routine in a language that is not SQL. The text is as
    #: much of that SQL as the literals tell, with `?` for each name or value they do not.
    DYNAMIC = auto()
    #: Text with a quote, a comment or a block that never ends.
    BROKEN = auto()
    #: It moves no data, and is there only until dynamic SQL has been folded.
    TEXT = auto()


class Argument(NamedTuple):
    #: The parameter's name in lower case, where the call gives it.
    name: str | None
    value: str
    is_output: bool = False


class Execution(NamedTuple):
    """SQL that a statement is handed as a string."""

    expression: str
    binds: tuple[Argument, ...] = ()
    #: The head of the INSERT that takes its rows.
    insert: str = ""
    #: `expression` is no string, but the EXEC of a procedure.
    is_call: bool = False
    #: The string is a shell's command.
    is_shell: bool = False
    #: The USE statements that say where it runs.
    context: tuple[str, ...] = ()
    #: Why it gives no edges even where it is known, such as that it runs on another server.
    opaque: str | None = None


class Unseen(NamedTuple):
    """Why a call may move data that no edge shows."""

    reason: str
    #: It may use any table, and not just what it is given.
    open_ended: bool = True


class Folded(NamedTuple):
    """What folding could not tell about a statement."""

    #: The variables that stood for whole conditions or clauses, which were left out.
    lacks: tuple[str, ...] = ()
    doubt: str | None = None


@dataclass(frozen=True, slots=True)
class Routine:
    """The procedure, function, trigger or anonymous block that a statement stands in."""

    #: As written; empty for an anonymous block.
    name: str
    #: The line on which it starts. It is 0 for a script's own variables
    #: (T-SQL, BigQuery, MySQL): only statements that mention one have that routine.
    line: int
    #: Its parameters and declared variables, in lower case: these names are not columns.
    #: They are spelled as statements spell them: "@total" in T-SQL, ":total" in Snowflake.
    variables: frozenset[str] = frozenset()
    #: For a trigger: its table, as written, which NEW and OLD (or inserted and deleted) stand for.
    trigger_table: str | None = None
    #: In order, and spelled as `variables` are. One that has no name is "$1", "$2" and so on.
    parameters: tuple[str, ...] = ()
    #: Tells routines apart, even on one line. It is 0 where the line is.
    number: int = field(default=0, compare=False)
    #: Set where it is read again for one call, or for SQL that it runs: each run has own variables.
    run: int = field(default=0, compare=False)
    #: The parameters that give the caller a value, and those of them that take none.
    outputs: frozenset[str] = frozenset()
    results: frozenset[str] = frozenset()
    #: It is a function whose every RETURN gives a constant, whatever its tables hold.
    returns_constants: bool = False
    #: Each parameter that has a default, with its expression.
    defaults: tuple[tuple[str, str], ...] = ()
    #: The number of the package or routine that it is declared in, and the variables from there.
    outer: int = field(default=0, compare=False)
    inherited: frozenset[str] = field(default=frozenset(), compare=False)
    #: Another script defines it, and reports what it does by itself.
    is_borrowed: bool = False

    def answers_to(self, called: Sequence[str]) -> bool:
        """Whether a call's name and its own agree, as far as both go."""
        parts = zip(reversed(called), reversed(name_parts(self.name)), strict=False)
        return all(given.lower() == own for given, own in parts)


@dataclass(frozen=True, slots=True)
class Piece:
    kind: PieceKind
    #: What is analysed: plain SQL, without its terminator, and with LF line ends.
    text: str
    line: int
    routine: Routine | None = None
    #: For DYNAMIC and BROKEN: one sentence that says why, and quotes no literal.
    reason: str | None = None
    #: The variables, in lower case, that take this query's columns, in order. A single name may be
    #: a record or a cursor that takes the whole row. Assignments, FETCH and FOR loops all come as
    #: such queries: `x := a + 1` as `SELECT a + 1`, and a FETCH as its cursor's query.
    #: A trigger's `NEW.total := ...` assigns "new.total". On an INSERT, UPDATE or DELETE they take
    #: the RETURNING columns. On a DYNAMIC piece they take values of unknown origin.
    #: psql's `\gset prefix` assigns "prefix*": each column fills a variable of its own name.
    assigns: tuple[str, ...] = ()
    #: A branch may skip it, or it fills only a part of its variables: they may keep
    #: what they held before. Otherwise it replaces what they held.
    conditional: bool = False
    #: The author's own text, which `text` stands for.
    written: str = ""
    #: The conditions that decide whether it runs. Each is a variable that an earlier piece fills.
    guards: tuple[str, ...] = ()
    #: The loops that it stands in, from the outermost, each by a number of its own.
    loops: tuple[int, ...] = ()
    arm: Arm | None = field(default=None, compare=False)
    #: How many labels that a GOTO may lead to stand before it.
    labels: int = 0
    #: It fills one element of a collection.
    fills_element: bool = False
    #: The SQL that it runs. None is left once the script has been folded.
    runs: Execution | None = None
    #: Set where it comes from a folded string.
    folded: Folded | None = None
    #: It is one of several forms of a string, of which only one runs.
    is_optional: bool = False
    #: The USE statements that hold for it alone.
    context: tuple[str, ...] = ()
    #: The routine whose variables `assigns` names, if that is not its own.
    fills: Routine | None = None
    #: It only fills variables, and any gap in it shows in the statements that read them.
    is_silent: bool = False
    #: It passes a caller's value to a routine.
    passes: bool = False
    #: Its routine's definition reports it, so here only what a caller passes to it is news.
    is_echo: bool = False
    unseen: Unseen | None = None
