"""Tells from its first words what a statement is, and hands it to the code that reads it."""

from collections.abc import Callable
from contextlib import suppress

from headwater_analysis.sql.limits import Unreadable
from headwater_analysis.sql.query.analysis import Analysis
from headwater_analysis.sql.query.values import Rows
from headwater_analysis.sql.statements import (
    alter,
    calls,
    clickhouse,
    create,
    dml,
    flows,
    managed,
    settings,
    transfers,
    variables,
)
from headwater_analysis.sql.statements.definitions import define_from_query
from headwater_analysis.sql.statements.inert import INERT_OBJECTS, INERT_VERBS
from headwater_analysis.sql.statements.output import take_output_clause
from headwater_analysis.sql.statements.writes import Target
from headwater_analysis.sql.syntax.tokens import STRING, Tokens, tokenise
from headwater_analysis.sql.text.tokens import words
from headwater_graph.model.vocabulary import AssetKind

Handler = Callable[[Tokens, Analysis], None]

#: The words that may stand between CREATE, ALTER or DROP and the kind of object.
_MODIFIERS = words(
    """OR REPLACE ALTER REFRESH GLOBAL LOCAL PRIVATE PUBLIC TEMP TEMPORARY VOLATILE TRANSIENT
    UNLOGGED EXTERNAL FOREIGN MATERIALIZED SECURE RECURSIVE DYNAMIC ICEBERG HYBRID EVENT STREAMING
    LIVE VIRTUAL MANAGED TRANSACTIONAL SNAPSHOT FORCE NO NOFORCE EDITIONABLE NONEDITIONABLE
    EDITIONING SET MULTISET WINDOW IMMUTABLE BLOCKCHAIN INCREMENTAL ONLINE IGNORE"""
)
_MYSQL_VIEW_OPTIONS = ("ALGORITHM", "DEFINER", "SQL", "SQL SECURITY")
_KINDS = {"TABLE": AssetKind.TABLE, "VIEW": AssetKind.VIEW}
_HOLD_NO_QUERY = words("TYPE INDEX POLICY MASKING ROW")
_COPY_A_DATABASE = (("CLONE",), ("COPY", "OF"), ("SNAPSHOT", "OF"), ("REPLICA", "OF"), ("FROM",))
QUERIES = words("SELECT WITH ( FROM VALUES PIVOT UNPIVOT INSERT UPDATE DELETE MERGE")
_DYNAMIC = "The statement runs SQL that is put together at run time."


def dispatch(tokens: Tokens, analysis: Analysis) -> None:
    word = tokens.peek().partition(" ")[0]
    if word in QUERIES and tokens.peek() == word:
        _query(tokens.rest(), analysis)
    elif (handler := _HANDLERS.get(word)) is not None:
        tokens.at += 1
        handler(tokens, analysis)
    elif word == "GRANT" and not {"SHARE", "DATASHARE"}.isdisjoint(tokens.words):
        raise Unreadable("The statement shares data with other accounts.")
    elif word in ("BACKUP", "RESTORE") or (word == "VACUUM" and "INTO" in tokens.words):
        _copy_database(tokens, word)
    elif word and word not in INERT_VERBS and tokens.peek() != "UPDATE STATISTICS":
        raise Unreadable("The statement is of a kind that is not understood.")


def _copy_database(tokens: Tokens, verb: str) -> None:
    if not tokens.peek(1).endswith("ONLY") and tokens.peek(1) not in ("CERTIFICATE", "MASTER"):
        raise Unreadable(f"{verb} copies a whole database, whose tables it does not name.")


def _query(tokens: Tokens, analysis: Analysis) -> None:
    keys = tokens.words
    if keys[0] == "SELECT" and "SET_CONFIG" in keys[:4] and settings.set_config(tokens, analysis):
        return
    if tokens.has(0, "UPDATE", "STATISTICS") and "SET" not in keys:
        return
    if (
        keys[0] in ("INSERT", "UPDATE")
        and "CRON . JOB " in " ".join(keys[1:6])
        and ("COMMAND" in keys)
    ):
        raise Unreadable("The statement writes a job's SQL straight into pg_cron's table.")
    if "INTO" in keys and _moves_file(tokens, analysis):
        return
    if keys[0] == "INSERT" and _insert_without_query(tokens, analysis):
        return
    output = take_output_clause(tokens) if "OUTPUT" in keys else None
    rows = dml.run(tokens, analysis)
    if output is not None:
        output(rows, analysis)
    if analysis.piece.assigns:
        variables.assign(rows, analysis)


def _moves_file(tokens: Tokens, analysis: Analysis) -> bool:
    for word in ("OUTFILE", "DUMPFILE"):
        if word in tokens.words and (index := tokens.find("INTO", word, STRING)) is not None:
            transfers.into_outfile(tokens, index, analysis)
            return True
    if "INFILE" in tokens.words and tokens.find("FROM", "INFILE") and tokens.take("INSERT", "INTO"):
        transfers.load_file(tokens, analysis)
        return True
    return False


def _insert_without_query(tokens: Tokens, analysis: Analysis) -> bool:
    """INSERT ... EXEC, and ClickHouse's INSERT ... FORMAT, whose rows the client sends."""
    end = tokens.find_any(("EXEC", "EXECUTE", "FORMAT", "SELECT", "VALUES", "WITH", "SET"), 3)
    is_keyword = tokens.word(end - 1) not in (".", "ROW")
    if not is_keyword or tokens.word(end) not in ("EXEC", "EXECUTE", "FORMAT"):
        return False
    tokens.at = 2 if tokens.word(1) == "INTO" else 1
    target = Target(tokens.take_name(), analysis)
    called = tokens.word(end) != "FORMAT"
    target.write((analysis.hidden("The rows come from a procedure.") if called else Rows([])).items)
    return True


def _object_kind(tokens: Tokens) -> tuple[str, list[str]]:
    modifiers = []
    while word := tokens.take_any(_MODIFIERS):
        modifiers.append(word)
    if tokens.peek() in _MYSQL_VIEW_OPTIONS:
        tokens.at = tokens.find_any(("VIEW", "PROCEDURE", "FUNCTION", "TRIGGER", "EVENT"))
    word = tokens.peek()
    tokens.at += 1
    return ("FUNCTION" if tokens.peek() == "FUNCTION" and tokens.peek(2) != "" else word), modifiers


def _create(tokens: Tokens, analysis: Analysis) -> None:
    word, modifiers = _object_kind(tokens)
    if word == "VIEW" and tokens.has(tokens.at, "LOG", "ON"):
        return
    if word in _KINDS:
        _create_table(tokens, modifiers, _KINDS[word], analysis)
    elif word == "SEMANTIC VIEW" or (word == "SEMANTIC" and tokens.take("VIEW")):
        managed.create_semantic_view(tokens, analysis)
    elif word == "ALERT":
        _alert(tokens, analysis)
    elif word == "TRIGGER" and "VERSIONING" in tokens.words:
        managed.versioning_trigger(tokens, analysis)
    elif word in ("SYNONYM", "STREAM"):
        create.create_alias(tokens, word, analysis)
    elif word in ("TASK", "PIPE"):
        if tokens.skip_to("AS"):
            dispatch(tokens, analysis)
    elif word == "FUNCTION" and "EXTERNAL" in modifiers:
        raise Unreadable("The function sends its arguments to a service outside the database.")
    elif word in ("FUNCTION", "MACRO"):
        calls.define_function(tokens, analysis)
    elif word == "CORTEX" and tokens.take("SEARCH", "SERVICE"):
        create.create_table(tokens, modifiers, AssetKind.VIEW, analysis)
    elif word == "FLOW":
        flows.create_flow(tokens, analysis)
    elif word == "DICTIONARY":
        clickhouse.create_dictionary(tokens, analysis)
    elif word == "RULE":
        _rule(tokens, analysis)
    elif word in ("SUBSCRIPTION", "PUBLICATION", "MODEL") or (
        word in ("DATABASE", "SCHEMA", "PLUGGABLE") and _copies_database(tokens)
    ):
        raise Unreadable(f"The data that CREATE {word} copies is not followed.")
    elif not _is_inert(word, modifiers) or (
        word not in _HOLD_NO_QUERY and tokens.find("AS", "SELECT") is not None
    ):
        raise Unreadable("The statement creates something of a kind that is not understood.")


def _is_inert(kind: str, modifiers: list[str]) -> bool:
    # A MySQL event has its name here. Its body has been read as a routine's.
    return kind.partition(" ")[0] in INERT_OBJECTS or "EVENT" in modifiers


def _copies_database(tokens: Tokens) -> bool:
    if (index := tokens.find("TEMPLATE")) is not None:
        template = tokens.past(index + 1, "=")
        return tokens.text(template, template + 1).strip("'\"").lower() not in (
            "template0",
            "template1",
        )
    return any(tokens.find(*each) is not None for each in _COPY_A_DATABASE)


def _create_table(
    tokens: Tokens, modifiers: list[str], kind: AssetKind, analysis: Analysis
) -> None:
    start = tokens.at
    name_start = start + 3 if tokens.has(start, "IF", "NOT", "EXISTS") else start
    refresh = managed.refresh_statement(tokens, name_start)
    tokens.at = start
    create.create_table(tokens, modifiers, kind, analysis)
    managed.write_history(tokens, name_start, analysis)
    if refresh is not None:
        dispatch(refresh, analysis)


def _alert(tokens: Tokens, analysis: Analysis) -> None:
    if (action := managed.alert_action(tokens, analysis)) is not None:
        dispatch(action, analysis)


def _rule(tokens: Tokens, analysis: Analysis) -> None:
    """PostgreSQL: CREATE RULE r AS ON INSERT TO t [WHERE ...] DO [INSTEAD] actions."""
    if not tokens.skip_to("TO"):
        return
    on_select = tokens.word(tokens.at - 2) == "SELECT"
    name = analysis.trigger_table = tokens.take_name()
    where = tokens.at if tokens.take("WHERE") else None
    if not tokens.skip_to("DO"):
        raise Unreadable("The rule's action could not be found.")
    if where is not None:
        dml.guard_by(tokens.slice(where, tokens.at - 1), analysis)
    tokens.take_any(("ALSO", "INSTEAD"))
    if on_select:
        rows = dml.read_tokens(tokens.rest(), analysis)
        define_from_query(name, rows, AssetKind.VIEW, False, analysis)
        return
    actions = tokens.take_group() or tokens.rest()
    while not actions.done:
        end = actions.find_any((";",))
        action, actions.at = actions.slice(actions.at, end), end + 1
        if action.peek() not in ("NOTHING", "SELECT"):
            dispatch(action, analysis)


def _alter(tokens: Tokens, analysis: Analysis) -> None:
    word, modifiers = _object_kind(tokens)
    if word in _KINDS:
        start = tokens.at
        alter.alter_table(tokens, _KINDS[word], analysis)
        managed.write_history(tokens, start, analysis)
    elif word == "ALERT":
        _alert(tokens, analysis)
    elif word == "SESSION" and tokens.take("SET"):
        settings.set_option(tokens, analysis)
    elif word == "SCHEMA" and tokens.peek(1) == "TRANSFER":
        schema = tokens.take_word()
        tokens.at += 3 if tokens.peek(2) == "::" else 1
        name = tokens.take_name()
        alter.rename(name, (schema, name[-1]), analysis)
    elif word in ("SCHEMA", "DATABASE") and tokens.find("SWAP", "WITH") is not None:
        raise Unreadable("The statement swaps tables that it does not name.")
    elif word == "DATABASE" and tokens.find("ENABLE", "REPLICATION") is not None:
        raise Unreadable("The statement lets other accounts copy the database.")
    elif word == "TASK" and tokens.skip_to("MODIFY", "AS"):
        dispatch(tokens, analysis)
    elif not _is_inert(word, modifiers) and tokens.find("OWNER", "TO") is None:
        raise Unreadable("The statement changes something of a kind that is not understood.")


def _drop(tokens: Tokens, analysis: Analysis) -> None:
    if _object_kind(tokens)[0] in _KINDS:
        # Whatever it drops, no lineage is lost if its name cannot be read.
        with suppress(Unreadable):
            alter.drop(tokens, analysis)


def _replace(tokens: Tokens, analysis: Analysis) -> None:
    is_table = tokens.peek() in _KINDS
    dispatch(tokens.after("CREATE" if is_table else "INSERT"), analysis)


def _table(tokens: Tokens, analysis: Analysis) -> None:
    dispatch(tokens.after("SELECT * FROM"), analysis)


def _cache(tokens: Tokens, analysis: Analysis) -> None:
    tokens.take("LAZY")
    if tokens.take("TABLE") and ("SELECT" in tokens.words):
        create.create_table(tokens, ("TEMPORARY",), AssetKind.VIEW, analysis)


def _declare(tokens: Tokens, analysis: Analysis) -> None:
    table = tokens.find_any(("TABLE", "FOR"))
    if tokens.has(table, "TABLE", "("):
        tokens.splice(table - 1 if tokens.word(table - 1) == "AS" else table, table + 1)
        create.create_table(tokens, ("TEMPORARY",), AssetKind.TABLE, analysis)
    elif tokens.word(table) == "FOR" and tokens.word(table + 1) in QUERIES:
        dispatch(tokens.slice(table + 1), analysis)


def _execute(tokens: Tokens, analysis: Analysis) -> None:
    """A prepared statement is read where it is prepared, and a procedure where it is defined."""
    head = tokens.words[: tokens.at + 6]
    if "SP_RENAME" in head:
        tokens.at = head.index("SP_RENAME") + 1
        alter.sp_rename(tokens, analysis)
    elif tokens.peek() in ("IMMEDIATE", "(", STRING) or "SP_EXECUTESQL" in head:
        raise Unreadable(_DYNAMIC)
    else:
        calls.call_procedure(tokens, analysis)


def _prepare(tokens: Tokens, analysis: Analysis) -> None:
    if tokens.peek() == "TRANSACTION":
        return
    tokens.at = tokens.find_any(("AS", "FROM")) + 1
    if tokens.words[tokens.at :] == [STRING]:
        dispatch(tokenise(tokens.items[-1].text, analysis.rules), analysis)
    elif tokens.peek() in QUERIES:
        dispatch(tokens, analysis)
    else:
        raise Unreadable(_DYNAMIC)


def _explain(tokens: Tokens, analysis: Analysis) -> None:
    """With ANALYZE, the statement is really run."""
    start = tokens.find_any(("INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "WITH", "SELECT"))
    if "ANALYZE" in tokens.words[:start] and tokens.word(start) != "SELECT":
        dispatch(tokens.slice(start), analysis)


def _load(tokens: Tokens, analysis: Analysis) -> None:
    # Otherwise it loads an extension.
    if tokens.take_any(("DATA", "XML")):
        transfers.load_data(tokens, analysis)


def _import(tokens: Tokens, analysis: Analysis) -> None:
    tokens.take_any(("INSERT", "EXTERNAL"))
    if tokens.word(0) == "IMPORT" and not tokens.take("TABLE"):
        raise Unreadable("The statement imports tables that it does not name.")
    transfers.load_file(tokens, analysis)


_HANDLERS: dict[str, Handler] = {
    "ALTER": _alter,
    "APPLY": flows.apply_changes,
    "ATTACH": settings.attach,
    "AUTO": flows.apply_changes,
    "BULK": _import,
    "CACHE": _cache,
    "CALL": _execute,
    "COPY": transfers.copy,
    "CREATE": _create,
    "DECLARE": _declare,
    "DETACH": settings.detach,
    "DROP": _drop,
    "EXCHANGE": alter.exchange_tables,
    "EXEC": _execute,
    "EXECUTE": _execute,
    "EXPLAIN": _explain,
    "EXPORT": transfers.export_data,
    "GET": transfers.get_or_put,
    "IMPORT": _import,
    "LOAD": _load,
    "PREPARE": _prepare,
    "PUT": transfers.get_or_put,
    "RENAME": alter.rename_tables,
    "REPLACE": _replace,
    "RESET": settings.reset,
    "SET": settings.set_option,
    "SP_RENAME": alter.sp_rename,
    "TABLE": _table,
    "TRUNCATE": alter.truncate,
    "UNLOAD": transfers.unload,
    "UPSERT": _replace,
    "USE": settings.use,
}
