"""Objects that the engine fills by itself: history tables, semantic views and alerts."""

import re
from collections.abc import Iterator

from headwater_analysis.sql.limits import Unreadable
from headwater_analysis.sql.query.analysis import Analysis, PendingWrite
from headwater_analysis.sql.query.expressions import evaluate, shape_by
from headwater_analysis.sql.query.scope import Scope, Source
from headwater_analysis.sql.query.values import Item, Rows, Value
from headwater_analysis.sql.statements.definitions import define_from_query
from headwater_analysis.sql.statements.dml import guard_by, read_tokens
from headwater_analysis.sql.syntax.parsing import parse_expressions
from headwater_analysis.sql.syntax.tokens import STRING, Name, Tokens, name_in
from headwater_graph.model.vocabulary import AssetKind, Derivation, LineageKind

_SEMANTIC_COLUMNS = ("FACTS", "DIMENSIONS", "METRICS")
_HISTORY_WORDS = frozenset({"SYSTEM_VERSIONING", "LEDGER", "FLASHBACK"})
_KEEPS_HISTORY = re.compile(r"\b(?:SYSTEM_VERSIONING|LEDGER) = ON\b|(?<!NO )FLASHBACK ARCHIVE")
_UNNAMED_HISTORY = "Its old rows are kept in a history table, which the engine names."


def write_history(tokens: Tokens, name_start: int, analysis: Analysis) -> None:
    """Copy a table to the history table that its CREATE or ALTER names, if there is one."""
    if "HISTORY_TABLE" in tokens.words:
        tokens.at = tokens.words.index("HISTORY_TABLE") + 2
    elif "HISTORY" in tokens.words and (index := tokens.find("USE", "HISTORY", "TABLE", start=0)):
        tokens.at = index + 3
    else:
        if _keeps_history(tokens):
            tokens.at = name_start
            tokens.take("IF", "NOT", "EXISTS")
            analysis.copied_unseen = analysis.session.existing(tokens.take_name()), _UNNAMED_HISTORY
        return
    history = tokens.take_name()
    tokens.at = name_start
    _copy_to_history(tokens.take_name(), history, analysis)


def _keeps_history(tokens: Tokens) -> bool:
    """SQL Server's temporal and ledger tables do, and those in one of Oracle's archives."""
    if _HISTORY_WORDS.isdisjoint(tokens.words):
        return False
    text = " ".join(tokens.words)
    return _KEEPS_HISTORY.search(text) is not None and "APPEND_ONLY = ON" not in text


def versioning_trigger(tokens: Tokens, analysis: Analysis) -> None:
    """Read the trigger of PostgreSQL's temporal_tables: `versioning('period', 'history', true)`."""
    index = tokens.find("VERSIONING", "(", STRING, ",", STRING)
    if index is not None and tokens.skip_to("ON"):
        history = name_in(tokens.items[index + 4].text, analysis.rules)
        _copy_to_history(tokens.take_name(), history, analysis)


def _copy_to_history(table: Name, history: Name, analysis: Analysis) -> None:
    session = analysis.session
    analysis.forget_shapes()
    with analysis.separately() as reads:
        rows = analysis.read_named(table)[0]
        if session.known(existing := session.existing(history)):
            analysis.writes.append(PendingWrite(existing, LineageKind.COPY, rows.items, reads))
        else:
            define_from_query(history, rows, AssetKind.TABLE, False, analysis, LineageKind.COPY)


def create_semantic_view(tokens: Tokens, analysis: Analysis) -> None:
    """Read Snowflake's semantic view, whose columns are its facts, dimensions and metrics."""
    tokens.take("IF", "NOT", "EXISTS")
    name = tokens.take_name()
    scope, tables = Scope(analysis), dict[str, Rows]()
    for part in _clause(tokens, "TABLES"):
        alias = part.take_word() if part.peek(1) == "AS" else None
        part.take("AS")
        if (query := part.take_group()) is not None:
            rows = read_tokens(query, analysis)
        else:
            table = part.take_name()
            alias, rows = alias or table[-1], analysis.read_named(table)[0]
        tables[(alias or "").lower()] = rows
    if not tables:
        raise Unreadable("The semantic view's tables could not be found.")
    for part in _clause(tokens, "RELATIONSHIPS"):
        part.at = 2 if part.peek(1) == "AS" else 0
        while not part.done and (rows := tables.get(part.take_word().lower(), Rows([]))).items:
            own = scope.child()
            own.add(Source(None, rows))
            for key in (part.take_group() or part.slice(0, 0)).split():
                key.take("ASOF")
                shape_by(parse_expressions(key.rest())[0], own, Derivation.JOIN_KEY)
            part.take("REFERENCES")
    items: list[Item] = []
    defined: dict[str, list[tuple[str, Value]]] = {}
    for part in (part for word in _SEMANTIC_COLUMNS for part in _clause(tokens, word)):
        part.take_any(("PRIVATE", "PUBLIC"))
        *owner, column = part.take_name()
        part.skip_to("AS")
        expression = part.slice(part.at, part.find_any(("WITH", "COMMENT")))
        own, owner_key = scope.child(), "".join(owner).lower()
        for alias, rows in tables.items():
            # An expression may use those before it, and bare names are its own table's.
            named = [
                each for each in defined.get(alias, ()) if not rows.find(each[0], each[0].lower())
            ]
            own.add(Source(alias, Rows([*named, *rows.items])), listed=alias == owner_key)
        value = evaluate(parse_expressions(expression)[0], own)
        defined.setdefault(owner_key, []).append((column, value))
        items.append((column, value))
    define_from_query(name, Rows(items), AssetKind.VIEW, False, analysis)


def _clause(tokens: Tokens, word: str) -> Iterator[Tokens]:
    if (index := tokens.find(word, "(", start=0)) is not None:
        yield from tokens.slice(index + 2, tokens.closing(index + 1)).split()


def alert_action(tokens: Tokens, analysis: Analysis) -> Tokens | None:
    """Return the statement that an alert runs, once its condition has been made its filter."""
    condition = tokens.find("IF", "(")
    if not tokens.skip_to("THEN") and not tokens.skip_to("MODIFY", "ACTION"):
        return None
    if condition is not None:
        guard_by(tokens.slice(condition + 2, tokens.closing(condition + 1)), analysis)
    return tokens.rest()


def refresh_statement(tokens: Tokens, name_start: int) -> Tokens | None:
    """Return a dynamic table's REFRESH USING, with the table's name in the place of SELF."""
    index = tokens.find("REFRESH", "USING", "(", start=0) if "REFRESH" in tokens.words else None
    if index is None:
        return None
    tokens.at = name_start
    tokens.take_name()
    name = tokens.text(name_start, tokens.at)
    statement = tokens.slice(index + 3, tokens.closing(index + 2))
    for at in reversed(statement.positions("SELF")):
        if statement.word(at + 1) != ".":
            is_named = statement.word(at + 1) not in ("USING", "ON", "WHERE", ")", "")
            is_insert = statement.word(0) == "INSERT" and at == 2
            statement.splice(at, at + 1, name if is_named or is_insert else f"{name} AS SELF")
    tokens.splice(index, len(tokens))
    return statement
