"""CREATE TABLE and CREATE VIEW, in all their forms."""

from collections.abc import Sequence

from headwater_analysis.sql.limits import Unreadable
from headwater_analysis.sql.model import Location, TableName
from headwater_analysis.sql.query.analysis import Analysis, PendingWrite
from headwater_analysis.sql.query.expressions import evaluate
from headwater_analysis.sql.query.read_set import Interim
from headwater_analysis.sql.query.scope import Scope, Source
from headwater_analysis.sql.query.values import CONSTANT, Item, Rest, Rows, coarsen, unknown
from headwater_analysis.sql.session import Draft, Known
from headwater_analysis.sql.statements import clickhouse
from headwater_analysis.sql.statements.definitions import define_from_query
from headwater_analysis.sql.statements.dml import read_tokens
from headwater_analysis.sql.statements.storage import is_remote, is_self_describing, paths_in
from headwater_analysis.sql.statements.table_body import TableBody
from headwater_analysis.sql.statements.transfers import load_by_name
from headwater_analysis.sql.statements.writes import by_position, keep_temporary
from headwater_analysis.sql.syntax.parsing import parse_expressions
from headwater_analysis.sql.syntax.tokens import STRING, Name, Tokens
from headwater_graph.model.vocabulary import AssetKind, LineageKind

_TEMPORARY = frozenset({"TEMP", "TEMPORARY", "VOLATILE"})
_OF_PIPELINES = frozenset({"LIVE", "STREAMING", "REFRESH", "MATERIALIZED"})
_QUERY_STARTS = frozenset({"SELECT", "WITH", "FROM", "VALUES", "TABLE", "PIVOT", "UNPIVOT"})
_AFTER_QUERY = (
    ("WITH", "NO", "DATA"),
    ("WITH", "DATA"),
    ("DISTRIBUTED", "BY"),
    ("DISTRIBUTED", "RANDOMLY"),
    ("ON", "COMMIT"),
)


def create_table(
    tokens: Tokens, modifiers: Sequence[str], kind: AssetKind, analysis: Analysis
) -> None:
    """Read a CREATE, with the cursor after the word TABLE or VIEW."""
    session = analysis.session
    if analysis.rules.generators_in_select and not _OF_PIPELINES.isdisjoint(modifiers):
        session.is_pipeline = True
    keeps_existing = tokens.take("IF", "NOT", "EXISTS")
    name = tokens.take_name()
    temporary = session.is_temporary_name(name) or not _TEMPORARY.isdisjoint(modifiers)
    if tokens.take("ON", "CLUSTER"):
        tokens.at += 1
    into = clickhouse.take_view_target(tokens)
    body = TableBody()
    if tokens.peek() == "(" and not _starts_query(tokens, tokens.at):
        body.read(tokens.take_group() or tokens.slice(0, 0), session)
    query_start = _find_query(tokens)
    options = tokens.slice(tokens.at, query_start)
    existing = session.known(session.new(name)) if keeps_existing and not temporary else None
    earlier = session.draft(session.new(name)) if existing else None

    if query_start is not None:
        query = _query_of(tokens, query_start)
        if "RECURSIVE" in modifiers and body.columns:
            query = _as_recursive_cte(query, name[-1], body)
        rows = read_tokens(query, analysis)
        if into is not None:
            clickhouse.pass_on(name, into, rows, analysis)
            return
        draft = define_from_query(name, _under(body, rows, analysis), kind, temporary, analysis)
        _add_declarations(draft, body)
        if draft is not None:
            _write_files(draft.table, paths_in(options, external=False), analysis)
    elif (original := _cloned(options)) is not None:
        rows = analysis.read_named(original)[0]
        draft = define_from_query(name, rows, kind, temporary, analysis, LineageKind.COPY)
    elif (behind := clickhouse.table_behind(name, options)) is not None:
        _add_copied_columns(body, options, analysis)
        clickhouse.show_rows(name, analysis.read_named(behind)[0], body, analysis)
        return
    elif kind is AssetKind.VIEW and "AS" in options.words:
        raise Unreadable("The view's query could not be found.")
    else:
        draft = _create_empty(name, body, options, modifiers, temporary, analysis)
    if earlier is not None and earlier.complete:
        session.define(earlier)
    elif draft is not None and existing is not None and existing.columns is not None:
        draft.known = Known(existing.columns, draft.known.automatic)


def _starts_query(tokens: Tokens, index: int) -> bool:
    while tokens.word(index) == "(":
        index += 1
    return tokens.word(index) in _QUERY_STARTS and tokens.word(index + 1) not in (",", ")")


def _find_query(tokens: Tokens) -> int | None:
    for index in tokens.level():
        word = tokens.words[index]
        if word == "AS" and _starts_query(tokens, index + 1):
            return index + 1
        # MySQL and Spark need no AS.
        if word == "SELECT" or (word == "(" and _starts_query(tokens, index)):
            return index
        if word == "WITH" and tokens.has(index + 2, "AS", "("):
            return index
        if word == "AS" and tokens.word(index + 1) in ("EXECUTE", "EXEC"):
            raise Unreadable("The table is filled by a statement that is prepared elsewhere.")
    return None


def _query_of(tokens: Tokens, start: int) -> Tokens:
    query = tokens.slice(start)
    found = filter(None, (query.find(*words, start=1) for words in _AFTER_QUERY))
    ends = [i for i in found if query.word(i + 2) not in ("AS", "(") or query.word(i) != "WITH"]
    if query.word(len(query) - 2) == "COMMENT" and query.word(len(query) - 1) == STRING:
        ends.append(len(query) - 2)
    query = query.slice(0, min(ends, default=None))
    if query.take("TABLE"):
        return query.after("SELECT * FROM")
    return query


def _as_recursive_cte(query: Tokens, name: str, body: TableBody) -> Tokens:
    view, *columns = (
        '"{}"'.format(word.replace('"', '""')) for word in (name, *(c.name for c in body.columns))
    )
    query.splice(len(query), len(query), f") SELECT * FROM {view}")
    return query.after(f"WITH RECURSIVE {view} ({', '.join(columns)}) AS (")


def _under(body: TableBody, rows: Rows, analysis: Analysis) -> Rows:
    """The query's columns under the names that the statement declares."""
    names = [column.name for column in body.columns]
    typed = any(column.data_type for column in body.columns)
    if typed and analysis.rules.declares_by_name:
        made = [(name, CONSTANT) for name in names if not rows.find(name, name.lower())]
        if rows.rests:
            lost = unknown(coarsen(rows.rests, "A * stands for columns that are not known."))
            made = [(name, lost) for name, _ in made]
        return Rows([*made, *rows.items])
    if rows.rests and names and not analysis.rules.short_inserts:
        matched = Rows(by_position(rows, names))
        lost = unknown(matched.rests[0].coarsen())
        return Rows([matched.find(name, name.lower()) or (name, lost) for name in names])
    if names and analysis.rules.name == "tsql":
        # A view with a * keeps its columns when its table gains one.
        rows = Rows(rows.items[: len(names)])
    return rows.renamed(names)


def _add_declarations(draft: Draft | None, body: TableBody) -> None:
    if draft is not None:
        declared = {column.name: column for column in body.columns}
        draft.columns = [declared.get(column.name, column) for column in draft.columns]
        draft.foreign_keys, draft.primary_key = body.foreign_keys, body.primary_key


def _write_files(table: TableName, paths: Sequence[str], analysis: Analysis) -> None:
    """A table that is made from a query leaves its rows in the files at its location."""
    for path in paths:
        analysis.forget_shapes()
        with analysis.separately() as reads:
            rows = analysis.read_stored(table)
        analysis.writes.append(PendingWrite(Location(path), LineageKind.EXPORT, rows.items, reads))


def _cloned(options: Tokens) -> Name | None:
    options.at = 0
    options.take_any(("SHALLOW", "DEEP"))
    if options.take_any(("CLONE", "COPY")) and options.peek() != "GRANTS":
        options.take("AS")
        return options.take_name()
    options.at = 0
    return options.take_name() if options.skip_to("AS", "CLONE", "OF") else None


def _create_empty(
    name: Name,
    body: TableBody,
    options: Tokens,
    modifiers: Sequence[str],
    temporary: bool,
    analysis: Analysis,
) -> Draft | None:
    session = analysis.session
    _add_copied_columns(body, options, analysis)
    names = tuple(dict.fromkeys(column.name for column in body.columns))
    complete = body.complete and bool(names)
    paths = paths_in(options, "EXTERNAL" in modifiers or "FOREIGN" in modifiers)
    items: list[Item] = [(column, CONSTANT) for column in names]
    if not complete:
        items.append(Rest(shared=CONSTANT))
    if paths:
        by_name = any(is_self_describing(token.text) for token in options.items)
        items = load_by_name([Location(path) for path in paths], names, by_name, analysis)
    elif is_remote(options, modifiers):
        analysis.hidden("The table's rows are kept in another system.")
    if temporary:
        # No other session can fill a #table, nor can a function that a query calls.
        is_private = name[-1].startswith("#") and not name[-1].startswith("##")
        unfilled = not paths and not is_private
        interim = Interim(Rows(items), analysis.root, frozenset(body.automatic), unfilled)
        keep_temporary(name, interim, analysis)
        if is_private:
            session.surely_empty[session.temporary_key(name)] = interim
        return None
    table = session.new(name)
    known = Known(names if complete else None, frozenset(body.automatic))
    # A child table may declare again a column that it inherits.
    columns = list({column.name: column for column in body.columns}.values())
    draft = Draft(
        table, AssetKind.TABLE, columns, complete, known, body.foreign_keys, body.primary_key
    )
    session.define(draft)
    if paths or analysis.reads.doubts:
        analysis.writes.append(PendingWrite(table, LineageKind.COPY, items, analysis.reads))
    else:
        write_generated(table, body, analysis)
    return draft


def _add_copied_columns(body: TableBody, options: Tokens, analysis: Analysis) -> None:
    session = analysis.session
    options.at = 0
    # ClickHouse's `AS other` copies the structure alone.
    if options.take("LIKE") or options.take("PARTITION", "OF") or options.take("AS"):
        body.copy_columns(options.take_name(), session)
        body.complete &= options.peek() != "(" or options.word(0) != "AS"
    elif options.take("OF"):
        body.complete = False
    if options.skip_to("INHERITS") and (parents := options.take_group()):
        own, body.columns = body.columns, []
        for parent in parents.split():
            body.copy_columns(parent.take_name(), session)
        body.columns += own
    options.at = 0
    if options.skip_to("PARTITIONED BY") and (keys := options.take_group()):
        for key in keys.split():
            # With a type it is a column of its own, and otherwise it names one.
            if len(key) > 1 and key.word(1) != "(":
                body.read_element(key, session)


def write_generated(table: TableName, body: TableBody, analysis: Analysis) -> None:
    """Record the edges of generated columns, each computed from others in its own row."""
    if not body.formulas:
        return
    analysis.session.answers.pop(table, None)
    scope = Scope(analysis)
    scope.add(Source(table.parts[-1], analysis.read_stored(table)))
    items: list[Item] = []
    for name, tokens in body.formulas.items():
        try:
            items.append((name, evaluate(parse_expressions(tokens)[0], scope)))
        except Unreadable:
            reason = f"The expression of the generated column {name} could not be read."
            items.append((name, unknown(coarsen(scope.star(), reason))))
    analysis.writes.append(PendingWrite(table, LineageKind.DERIVED, items, analysis.reads, True))


def create_alias(tokens: Tokens, word: str, analysis: Analysis) -> None:
    """Read a synonym or a Snowflake stream, which is another name for a table's rows."""
    tokens.take("IF", "NOT", "EXISTS")
    name = tokens.take_name()
    if not tokens.skip_to("FOR" if word == "SYNONYM" else "ON"):
        raise Unreadable(f"The {word.lower()}'s table could not be found.")
    while word == "STREAM" and tokens.take_any(("EXTERNAL", "DYNAMIC", "TABLE", "VIEW", "STAGE")):
        pass
    define_from_query(
        name, analysis.read_named(tokens.take_name())[0], AssetKind.VIEW, False, analysis
    )
