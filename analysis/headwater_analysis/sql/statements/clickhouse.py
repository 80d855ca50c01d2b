"""ClickHouse's objects that show another table's rows, or pass rows on to one."""

from headwater_analysis.sql.limits import Unreadable
from headwater_analysis.sql.query.analysis import Analysis
from headwater_analysis.sql.query.scope import column_in
from headwater_analysis.sql.query.values import Rows
from headwater_analysis.sql.statements import dml, updates
from headwater_analysis.sql.statements.definitions import define_from_query
from headwater_analysis.sql.statements.table_body import TableBody
from headwater_analysis.sql.statements.writes import Target
from headwater_analysis.sql.syntax.tokens import STRING, Name, Tokens, tokenise
from headwater_graph.model.vocabulary import AssetKind, LineageKind

#: For each engine in front of another table: which argument is the database. The table's is next.
_DATABASE_AT = {"DISTRIBUTED": 1, "BUFFER": 0}
_OWN_HOSTS = ("localhost", "127.0.0.1")


def take_view_target(tokens: Tokens) -> Name | None:
    """Take the `TO table` of a materialised view, and any `REFRESH` clause before it."""
    if tokens.peek() == "REFRESH":
        end = tokens.find_any(("TO", "AS", "ENGINE"))
        tokens.at = end if tokens.word(end) == "TO" else tokens.at
    return tokens.take_name() if tokens.take("TO") else None


def pass_on(view: Name, into: Name, rows: Rows, analysis: Analysis) -> None:
    """Record a materialised view that keeps no rows, and only writes them into a table."""
    session = analysis.session
    session.view_targets[session.key(session.new(view).parts)] = into
    target = Target(into, analysis)
    target.write(updates.by_name(rows, target, spare_columns=True))


def modify_query(view: Name, query: Tokens, analysis: Analysis) -> None:
    session, rows = analysis.session, dml.read_tokens(query, analysis)
    table = session.new(view)
    if into := session.view_targets.get(session.key(table.parts)):
        pass_on(view, into, rows, analysis)
    elif session.known(table):
        define_from_query(view, rows, AssetKind.VIEW, False, analysis)
    else:
        raise Unreadable("The view may write into a table that another script names.")


def table_behind(name: Name, options: Tokens) -> Name | None:
    """Return the table whose rows a Distributed or a Buffer table shows."""
    engine = options.find("ENGINE", start=0)
    if engine is None:
        return None
    options.at = options.past(engine + 1, "=")
    first = _DATABASE_AT.get(options.take_any(_DATABASE_AT) or "")
    group = options.take_group() if first is not None else None
    arguments = group.split()[first:][:2] if group else []
    if len(arguments) < 2 or len(arguments[1]) != 1:
        return None
    database, table = arguments
    if database.peek() == "CURRENTDATABASE" or not database.items[0].text:
        return (*name[:-1], table.take_word())
    return (database.take_word(), table.take_word()) if len(database) == 1 else None


def show_rows(name: Name, rows: Rows, body: TableBody, analysis: Analysis) -> None:
    """Define a table that shows another's columns: those that it declares, or else all."""
    if body.columns and body.complete:
        rows = Rows([(c.name, column_in([rows], c.name, analysis)) for c in body.columns])
    draft = define_from_query(name, rows, AssetKind.TABLE, False, analysis, LineageKind.VIEW)
    if draft is not None and body.columns and body.complete:
        draft.columns = list(body.columns)


def create_dictionary(tokens: Tokens, analysis: Analysis) -> None:
    """Read a dictionary that is filled from this server, with the cursor after DICTIONARY."""
    tokens.take("IF", "NOT", "EXISTS")
    name, body = tokens.take_name(), TableBody()
    if tokens.take("ON", "CLUSTER"):
        tokens.at += 1
    body.read(tokens.take_group() or tokens.slice(0, 0), analysis.session)
    source = tokens.take_group() if tokens.skip_to("SOURCE", "(", "CLICKHOUSE") else None
    given = {
        source.word(at - 1): source.items[at].text
        for at in range(1, len(source or ()))
        if source and (source.word(at) == STRING or source.word(at - 1) in ("TABLE", "DB"))
    }
    if given.get("HOST", "localhost") not in _OWN_HOSTS or not given.keys() & {"TABLE", "QUERY"}:
        raise Unreadable("The data that CREATE DICTIONARY copies is not followed.")
    if "QUERY" in given:
        rows = dml.read_tokens(tokenise(given["QUERY"], analysis.rules), analysis)
    else:
        database = (given["DB"],) if "DB" in given else name[:-1]
        rows = analysis.read_named((*database, given["TABLE"]))[0]
    show_rows(name, rows, body, analysis)
