"""ALTER, RENAME, DROP and TRUNCATE: what they move, and what they leave for later statements."""

import re
from dataclasses import replace

from headwater_analysis.sql.limits import Unreadable
from headwater_analysis.sql.model import Location, TableName
from headwater_analysis.sql.query.analysis import Analysis, PendingWrite
from headwater_analysis.sql.query.read_set import Interim, ReadSet
from headwater_analysis.sql.query.values import CONSTANT, Item, Rest, Rows, coarsen, unknown
from headwater_analysis.sql.session import Draft, Known
from headwater_analysis.sql.statements import clickhouse, dml, updates
from headwater_analysis.sql.statements.create import create_table, write_generated
from headwater_analysis.sql.statements.table_body import TableBody, is_constraint
from headwater_analysis.sql.statements.writes import Target, keep_temporary
from headwater_analysis.sql.syntax.tokens import STRING, Name, Tokens, name_in
from headwater_graph.model.vocabulary import AssetKind, LineageKind

#: What ADD, DROP and RENAME may name besides a column. Many first words can be a column's name.
_NOT_COLUMNS = re.compile(
    r"((SUB)?PARTITION|INDEX|KEY|CONSTRAINT|PRIMARY|FOREIGN|UNIQUE|CHECK|DEFAULT|PROJECTION"
    r"|FULLTEXT|SPATIAL|SUPPLEMENTAL|STATISTICS|ALL|ROW|CLUSTERING|UNUSED|FEATURE|PERIOD FOR"
    r"|SEARCH OPTIMIZATION|SYSTEM VERSIONING|DATA METRIC|\w+ POLICY) "
)
_SETS_LOCATION = ("ADD", "SET", "PARTITION")
_ACTIONS = frozenset({"ADD", "DROP", "RENAME", "CHANGE", "ALTER", "MODIFY", "SET", "OWNER"})


def alter_table(tokens: Tokens, kind: AssetKind, analysis: Analysis) -> None:
    """Read an ALTER, with the cursor after the word TABLE or VIEW."""
    start = tokens.at
    tokens.take("IF", "EXISTS")
    tokens.take("ONLY")
    name_start = tokens.at
    name = tokens.take_name()
    name_end = tokens.at
    if tokens.take("ON", "CLUSTER"):
        tokens.at += 1
    tokens.take_any(("*",))
    _ = tokens.take("WITH", "CHECK") or tokens.take("WITH", "NOCHECK")
    if kind is AssetKind.VIEW and tokens.peek() not in _ACTIONS and tokens.find("AS") is not None:
        tokens.at = start
        create_table(tokens, (), kind, analysis)
    elif tokens.word(tokens.at + 2) in ("SELECT", "WITH", "(") and tokens.take("MODIFY", "QUERY"):
        clickhouse.modify_query(name, tokens.rest(), analysis)
    elif tokens.peek() in ("UPDATE", "DELETE"):
        # ClickHouse's mutations.
        table, verb = tokens.text(name_start, name_end), tokens.peek()
        tokens.at += 1
        head = f"UPDATE {table} SET" if verb == "UPDATE" else f"DELETE FROM {table}"
        dml.run(tokens.after(head), analysis)
    elif not _moves_rows(name, tokens, analysis):
        verb = ""
        for action in tokens.split():
            # T-SQL and Snowflake say ADD or DROP once for a whole list.
            verb = action.take_any(_ACTIONS) or (verb if verb in ("ADD", "DROP") else "")
            if verb in ("ADD", "DROP", "RENAME", "CHANGE"):
                _change_columns(name, kind, verb, action, analysis)


def _moves_rows(name: Name, tokens: Tokens, analysis: Analysis) -> bool:
    first, second = tokens.peek(), tokens.peek(1)
    if first == "RENAME" and (second in ("TO", "AS") or tokens.find("TO") is None):
        tokens.at += 2 if second in ("TO", "AS") else 1
        rename(name, tokens.take_name(), analysis, not analysis.rules.renames_across_schemas)
    elif tokens.take("SET", "SCHEMA"):
        rename(name, (tokens.take_word(), name[-1]), analysis)
    elif tokens.take("SWAP", "WITH"):
        swap(name, tokens.take_name(), analysis)
    elif (first == "SWITCH" and tokens.skip_to("TO")) or (
        first == "MOVE" and tokens.skip_to("TO", "TABLE")
    ):
        _copy_rows(name, tokens.take_name(), analysis)
    elif first in ("APPEND", "ATTACH", "REPLACE") and _names_source(tokens):
        _copy_rows(tokens.take_name(), name, analysis, by_name=first == "APPEND")
    elif first == "EXCHANGE" and tokens.skip_to("WITH", "TABLE"):
        other = tokens.take_name()
        _copy_rows(other, name, analysis)
        if not analysis.rules.generators_in_select:
            _copy_rows(name, other, analysis)
    elif (index := tokens.find("LOCATION", STRING)) is not None and first in _SETS_LOCATION:
        rows = analysis.read_stored(Location(tokens.items[index + 1].text))
        lost = unknown(coarsen(rows.items, "It is not known how the files' columns are matched."))
        Target(name, analysis).write([Rest(shared=lost)], LineageKind.COPY)
    else:
        return False
    return True


def _names_source(tokens: Tokens) -> bool:
    return tokens.find("FOR", "VALUES") is None and tokens.skip_to("FROM")


def _copy_rows(source: Name, name: Name, analysis: Analysis, by_name: bool = False) -> None:
    with analysis.separately():
        rows, target = analysis.read_named(source)[0], Target(name, analysis)
        # Rows move between partitions only where the tables have the same columns.
        items = updates.by_name(rows, target, spare_columns=by_name)
        target.write(items, LineageKind.COPY)


def _move_rows_to(old: TableName, new: TableName, analysis: Analysis) -> Draft:
    """The old name's rows flow to the new one, so that lineage stays connected."""
    session = analysis.session
    with analysis.separately() as reads:
        rows = analysis.read_stored(old)
    analysis.writes.append(PendingWrite(new, LineageKind.COPY, rows.items, reads))
    draft = session.draft(old)
    if draft is not None:
        return replace(draft, table=new, written=True)
    known = session.known(old) or Known(None)
    return Draft(new, AssetKind.TABLE, [], False, known, declared=False, written=True)


def rename(name: Name, to: Name, analysis: Analysis, same_schema: bool = False) -> None:
    session = analysis.session
    if (interim := session.temporary(name)) is not None:
        del session.temporaries[session.temporary_key(name)]
        keep_temporary(to, interim, analysis)
        return
    old = session.existing(name)
    new = (
        replace(old, parts=(*old.parts[:-1], *to))
        if same_schema and len(to) == 1
        else session.new(to)
    )
    draft = _move_rows_to(old, new, analysis)
    session.forget(old)
    session.define(draft)
    for other in session.drafts.values():
        other.foreign_keys = [
            replace(k, table=new) if k.table == old else k for k in other.foreign_keys
        ]
    analysis.forget_shapes()


def swap(name: Name, other: Name, analysis: Analysis) -> None:
    session = analysis.session
    if session.temporary(name) or session.temporary(other):
        _copy_rows(other, name, analysis)
        _copy_rows(name, other, analysis)
        return
    one, two = session.existing(name), session.existing(other)
    for draft in (_move_rows_to(one, two, analysis), _move_rows_to(two, one, analysis)):
        session.define(draft)


def rename_tables(tokens: Tokens, analysis: Analysis) -> None:
    """Read `RENAME TABLE a TO b, c TO d`."""
    if tokens.peek() in ("USER", "DATABASE", "DICTIONARY", "COLUMN"):
        return
    tokens.take_any(("TABLE", "TABLES", "VIEW", "OBJECT"))
    for pair in tokens.split():
        old = pair.take_name()
        if not pair.take_any(("TO", "AS")):
            raise Unreadable("The RENAME could not be parsed.")
        rename(old, pair.take_name(), analysis, not analysis.rules.renames_across_schemas)


def exchange_tables(tokens: Tokens, analysis: Analysis) -> None:
    if tokens.take("TABLES"):
        first = tokens.take_name()
        tokens.take("AND")
        swap(first, tokens.take_name(), analysis)


def sp_rename(tokens: Tokens, analysis: Analysis) -> None:
    given: dict[str, str] = {}
    for usual, argument in zip(("OBJNAME", "NEWNAME", "OBJTYPE"), tokens.split(), strict=False):
        if argument.take("@") and argument.peek(1) == "=":
            usual, argument.at = argument.peek(), argument.at + 2
        elif argument.at:
            raise Unreadable("A table's name is put together when the SQL runs.")
        given[usual] = argument.take_word()
    old = name_in(given.get("OBJNAME", ""), analysis.rules)
    new, kind = given.get("NEWNAME", "").strip("[]"), given.get("OBJTYPE", "").upper()
    if not old or not new:
        raise Unreadable("The call of sp_rename could not be parsed.")
    session = analysis.session
    is_column = len(old) > 1 and not kind and session.known(session.existing(old[:-1])) is not None
    if kind == "COLUMN" or is_column:
        _rename_column(old[:-1], AssetKind.TABLE, old[-1], new, analysis)
    elif kind in ("", "OBJECT"):
        rename(old, (new,), analysis, same_schema=True)


def _draft_of(name: Name, kind: AssetKind, analysis: Analysis) -> Draft:
    session = analysis.session
    table = session.existing(name)
    session.named_columns.note_used(table)
    session.note_shaped(table)
    draft = session.draft(table)
    if draft is None:
        draft = Draft(table, kind, [], False, session.known(table) or Known(None), declared=False)
        session.define(draft)
    return draft


def _change_columns(
    name: Name, kind: AssetKind, verb: str, action: Tokens, analysis: Analysis
) -> None:
    explicit = action.take_any(("COLUMN", "COLUMNS"))
    _ = action.take("IF", "NOT", "EXISTS") or action.take("IF", "EXISTS")
    other_thing = _NOT_COLUMNS.match(f"{action.peek()} {action.peek(1)} ")
    if verb == "ADD" and (explicit or is_constraint(action) or not other_thing):
        body = TableBody()
        body.read(action.take_group() or action.rest(), analysis.session)
        _add(name, kind, body, action, analysis)
    elif not explicit and other_thing:
        return
    elif verb == "DROP":
        for column in (action.take_group() or action).split():
            _rename_column(name, kind, column.take_word(), None, analysis)
    elif verb != "ADD":
        old = action.take_word()
        action.take("TO")
        if action.peek() not in ("SET", "COMMENT", "TYPE", "DROP", ""):
            _rename_column(name, kind, old, action.take_word(), analysis)


def _add(name: Name, kind: AssetKind, body: TableBody, action: Tokens, analysis: Analysis) -> None:
    added = [column.name for column in body.columns]
    if (interim := analysis.session.temporary(name)) is not None:
        rows = Rows([*interim.rows.items, *((column, CONSTANT) for column in added)])
        keep_temporary(
            name, Interim(rows, interim.reads, interim.automatic | body.automatic), analysis
        )
        return
    if not (added or body.foreign_keys or body.primary_key):
        return
    draft = _draft_of(name, kind, analysis)
    draft.declared |= bool(added or body.foreign_keys)
    draft.foreign_keys = [*draft.foreign_keys, *body.foreign_keys]
    draft.primary_key = body.primary_key or draft.primary_key
    declared = [column.name for column in draft.columns]
    position = _position(declared, action)
    new = [column for column in body.columns if column.name.lower() not in map(str.lower, declared)]
    draft.columns = [*draft.columns[:position], *new, *draft.columns[position:]]
    if (known := draft.known.columns) is not None:
        position = _position(list(known), action)
        missing = [column for column in added if column.lower() not in map(str.lower, known)]
        columns = (*known[:position], *missing, *known[position:])
        draft.known = Known(columns, draft.known.automatic | body.automatic)
    write_generated(draft.table, body, analysis)


def _position(columns: list[str], action: Tokens) -> int:
    """MySQL's FIRST and AFTER."""
    if action.words[-1] == "FIRST" and len(action) > 3:
        return 0
    lowered, after = [column.lower() for column in columns], action.items[-1].text.lower()
    if action.word(len(action) - 2) == "AFTER" and after in lowered:
        return lowered.index(after) + 1
    return len(columns)


def _rename_column(
    name: Name, kind: AssetKind, old: str, new: str | None, analysis: Analysis
) -> None:
    """Without a new name, the column is dropped."""
    key = old.lower()

    def renamed(column: str) -> str | None:
        return new if column.lower() == key else column

    if (interim := analysis.session.temporary(name)) is not None:
        rows = interim.rows
        items: list[Item] = [
            i.without({key}) if isinstance(i, Rest) else (renamed(i[0]) or "", i[1])
            for i in rows.items
            if isinstance(i, Rest) or renamed(i[0])
        ]
        if new and len(rows.rests) == 1 and rows.find(old, key) is None:
            items.append((new, rows.rests[0].column(old)))
        keep_temporary(name, replace(interim, rows=Rows(items)), analysis)
        return
    draft = _draft_of(name, kind, analysis)
    if new and new.lower() != key and draft.written:
        # Earlier statements wrote to the old name, and later ones read the new one.
        value = Rest((analysis.table(draft.table),)).column(old)
        analysis.writes.append(
            PendingWrite(draft.table, LineageKind.COPY, [(new, value)], ReadSet(), True)
        )
    draft.columns = [replace(c, name=to) for c in draft.columns if (to := renamed(c.name))]
    draft.foreign_keys = [
        replace(k, columns=tuple(renamed(c) or c for c in k.columns))
        for k in draft.foreign_keys
        if all(map(renamed, k.columns))
    ]
    if (known := draft.known.columns) is not None:
        draft.known = Known(tuple(filter(None, map(renamed, known))), draft.known.automatic)


def drop(tokens: Tokens, analysis: Analysis) -> None:
    session = analysis.session
    tokens.take("IF", "EXISTS")
    for part in tokens.split():
        name = part.take_name()
        if session.temporary(name) is not None:
            del session.temporaries[session.temporary_key(name)]
        elif session.drafts and not session.is_temporary_name(name):
            session.forget(session.existing(name))


def truncate(tokens: Tokens, analysis: Analysis) -> None:
    """Read a TRUNCATE, after which a temporary table no longer holds what was put into it."""
    if not analysis.session.temporaries or analysis.piece.conditional:
        return
    tokens.take("TABLE")
    tokens.take("IF", "EXISTS")
    for part in tokens.split():
        name = part.take_name()
        if analysis.session.temporary(name) and part.peek() not in ("PARTITION", "WITH"):
            Target(name, analysis).empty()
