"""Finds the tables in a statement that could not be analysed, so that its gap has a place."""

from contextlib import suppress

from headwater_analysis.sql.limits import MAX_TOKENS, Unreadable
from headwater_analysis.sql.model import Location, Problem, Relation
from headwater_analysis.sql.query.analysis import Analysis
from headwater_analysis.sql.query.read_set import Interim
from headwater_analysis.sql.query.values import Doubt, Rest, Rows, opaque, unknown
from headwater_analysis.sql.session import Draft, Known
from headwater_analysis.sql.statements import variables
from headwater_analysis.sql.statements.writes import Target, keep_temporary
from headwater_analysis.sql.syntax.tokens import STRING, Name, Tokens, tokenise
from headwater_graph.model.vocabulary import AssetKind

_BEFORE_TARGET = frozenset({"INTO", "UPDATE", "MERGE", "INSERT", "COPY"})
_NOT_NAMES = frozenset(
    """SELECT FROM WHERE SET VALUES INTO TABLE LATERAL UNNEST WITH ON AS JOIN ONLY OVERWRITE ALL
    FIRST STDIN STDOUT DUAL OUTFILE DUMPFILE DIRECTORY LOCAL IGNORE OR TOP WHEN FUNCTION OF USING
    PROGRAM ROW DATABASE FILES NULL""".split()  # noqa: SIM905
)
_ENDS_FROM = frozenset(
    {"WHERE", "GROUP BY", "ORDER BY", "HAVING", "SET", "SELECT", "UNION", "WINDOW"}
)
#: Of a statement that does not tokenise or is very long, only so much is looked at.
_HEAD_CHARACTERS = 200_000


def problem_of(message: str, analysis: Analysis) -> Problem:
    tokens = _tokens_of(analysis)
    written, read = _TableFinder(tokens).run()
    inputs = _permanent_tables(read, analysis)
    analysis.root.inputs = dict.fromkeys(map(analysis.table, inputs))
    lost = opaque(message, (Doubt(table, message) for table in analysis.root.inputs))
    targets = [
        t for name in written if (t := _mark_unknown(name, tokens, lost, analysis)) is not None
    ]
    if analysis.piece.assigns:
        variables.assign(lost, analysis)
    return Problem(message, (*dict.fromkeys(targets), *_exported_to(tokens)), tuple(inputs))


def tables_given(analysis: Analysis) -> tuple[Relation, ...]:
    """List the tables whose values a statement may give to what it calls."""
    named = tables_read(_tokens_of(analysis), analysis)
    return tuple(dict.fromkeys((*named, *variables.tables_behind_variables(analysis))))


def tables_read(tokens: Tokens, analysis: Analysis) -> list[Relation]:
    return _permanent_tables(_TableFinder(tokens).run()[1], analysis)


def _permanent_tables(read: list[Name], analysis: Analysis) -> list[Relation]:
    """The permanent tables that these names stand for."""
    session = analysis.session
    inputs: dict[Relation, None] = {}
    for name in read:
        if (interim := session.temporary(name)) is not None:
            reached = [table for reads in interim.reads.reach() for table in reads.inputs]
            inputs.update((table.relation, None) for table in reached)
        elif not session.is_temporary_name(name):
            inputs[session.existing(name)] = None
    return list(inputs)


def _tokens_of(analysis: Analysis) -> Tokens:
    text = analysis.piece.text[:_HEAD_CHARACTERS]
    # What stands before a quote that never ends can still be read.
    for head in (text, text.partition("'")[0], text.partition('"')[0].partition("/*")[0]):
        with suppress(Unreadable):
            tokens = tokenise(head, analysis.rules)
            dropped = 8 if len(analysis.piece.text) > _HEAD_CHARACTERS else 0
            return tokens.slice(0, min(MAX_TOKENS, max(len(tokens) - dropped, 0)))
    return tokenise("", analysis.rules)


def _mark_unknown(name: Name, tokens: Tokens, lost: Rows, analysis: Analysis) -> Relation | None:
    """Leaves the target unknown for later statements, and gives it if it is permanent."""
    session, head = analysis.session, tokens.words[:6]
    changes = any(verb in tokens.words for verb in ("INSERT", "UPDATE", "MERGE", "DELETE"))
    creates = head[0] == "CREATE" or (head[0] in ("SELECT", "WITH") and not changes)
    if creates and (session.is_temporary_name(name) or {"TEMP", "TEMPORARY"} & set(head)):
        keep_temporary(name, Interim(lost, analysis.root), analysis)
        return None
    if head[0] == "CREATE":
        kind = AssetKind.VIEW if "VIEW" in tokens.words[:20] else AssetKind.TABLE
        session.define(Draft(session.new(name), kind, [], False, Known(None)))
        return session.new(name)
    target = Target(name, analysis)
    if target.table is None:
        target.write([Rest(shared=unknown(lost.rests[0].coarsen()))])
    return target.table


def _exported_to(tokens: Tokens) -> list[Relation]:
    if tokens.word(0) not in ("COPY", "UNLOAD", "SELECT", "INSERT"):
        return []
    return [
        Location(tokens.items[index + 1].text)
        for index, word in enumerate(tokens.words[:-1])
        if tokens.words[index + 1] == STRING
        and (word in ("OUTFILE", "DIRECTORY") or (word == "TO" and tokens.word(index - 1) == ")"))
    ]


class _TableFinder:
    """Only names in places where nothing but a table can stand."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._written: list[Name] = []
        self._read: list[Name] = []
        self._local: set[str] = set()

    def run(self) -> tuple[list[Name], list[Name]]:
        tokens = self._tokens
        tokens.at = 0
        copies = tokens.word(0) == "COPY"
        exports = False
        with suppress(Unreadable):
            exports = copies and tokens.word(tokens.find_any(("FROM", "TO"))) == "TO"
        # For each open bracket: whether it holds a statement, and whether that is in its FROM.
        levels = [[True, False]]
        for index, word in enumerate(tokens.words):
            level, before = levels[-1], tokens.word(index - 1)
            if word == "(":
                levels.append([False, False])
            elif word == ")" and len(levels) > 1:
                levels.pop()
            elif word in _ENDS_FROM or word == "DELETE":
                level[:] = [level[0] or word in ("SELECT", "DELETE"), False]
            elif word == "AS" and tokens.word(index + 1) in ("(", "MATERIALIZED", "NOT"):
                self._note_cte(index)
            elif word == "FROM" and before == "DELETE":
                self._take(index + 1, self._written)
            elif index == 0 and exports:
                self._take(1, self._read, with_columns=True)
            elif word == "FROM" and copies and len(levels) == 1:
                continue
            elif word == "FROM" and level[0] and before != "DISTINCT":
                level[1] = True
                self._take(index + 1, self._read)
            elif word == "JOIN" or (word == "," and level[1]):
                self._take(index + 1, self._read if before != "ARRAY" else [])
            elif word == "USING" and tokens.word(0) in ("MERGE", "DELETE"):
                self._take(index + 1, self._read)
            elif self._names_target(word, before, index):
                skipped = 3 if tokens.has(index + 1, "IF", "NOT", "EXISTS") else 0
                self._take(index + 1 + skipped, self._written)
        return self._outside_ctes(self._written), self._outside_ctes(self._read)

    def _names_target(self, word: str, before: str, index: int) -> bool:
        if word in ("TABLE", "VIEW"):
            creates = self._tokens.word(0) in ("CREATE", "ALTER") and index < 20
            is_first = not self._written and not self._read
            return (creates and is_first) or before in ("INTO", "OVERWRITE")
        return word in _BEFORE_TARGET and before not in ("FOR", "DO", "KEY", "THEN", "ON", "OR")

    def _note_cte(self, index: int) -> None:
        tokens = self._tokens
        index -= 1
        if tokens.word(index) == ")":
            backwards = range(index, max(index - 400, 0), -1)
            index = next((i - 1 for i in backwards if tokens.words[i] == "("), 0)
        if index > 0 and tokens.word(index - 1) in ("WITH", "RECURSIVE", ","):
            self._local.add(tokens.items[index].text.lower())

    def _take(self, index: int, into: list[Name], *, with_columns: bool = False) -> None:
        tokens = self._tokens
        tokens.at = tokens.past(index, "ONLY")
        if tokens.peek() in _NOT_NAMES or tokens.peek() == STRING or " " in tokens.peek():
            return
        with suppress(Unreadable):
            name = tokens.take_name()
            is_call = into is self._read and tokens.peek() == "(" and not with_columns
            if tokens.peek() == "?" or is_call:
                return
            if name[0].lower() not in self._local or len(name) == 1:
                into.append(name)
            tokens.take("AS")
            if tokens.peek().isidentifier() and tokens.peek() != name[-1].upper():
                self._local.add(tokens.peek().lower())

    def _outside_ctes(self, names: list[Name]) -> list[Name]:
        return [name for name in names if len(name) > 1 or name[0].lower() not in self._local]
