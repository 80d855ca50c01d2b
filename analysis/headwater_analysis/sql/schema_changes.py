"""What a migration does to tables and columns, statement by statement."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from headwater_analysis.sql.dialects import check_dialect, rules_of
from headwater_analysis.sql.limits import Unreadable
from headwater_analysis.sql.syntax.tokens import STRING, Name, Tokens, name_in, tokenise
from headwater_analysis.sql.text.piece import DYNAMIC_REASON, Folded, Piece, PieceKind
from headwater_analysis.sql.text.split import split_script
from headwater_analysis.sql.text.tokens import words
from headwater_analysis.sql.text.unknowns import has_marker
from headwater_graph.common.text import normalise_text


class Action(StrEnum):
    DROP_COLUMN = "DROP_COLUMN"
    RENAME_COLUMN = "RENAME_COLUMN"
    RETYPE_COLUMN = "RETYPE_COLUMN"
    DROP_TABLE = "DROP_TABLE"
    RENAME_TABLE = "RENAME_TABLE"
    ADD_COLUMN = "ADD_COLUMN"
    CREATE_TABLE = "CREATE_TABLE"
    CREATE_IF_MISSING = "CREATE_IF_MISSING"
    #: Or a policy, a trigger or a rule.
    DROP_CONSTRAINT = "DROP_CONSTRAINT"
    #: `table` holds the schemas in which later names are looked for.
    SEARCH_PATH = "SEARCH_PATH"
    #: It could not be read, or may remove something by other means.
    UNCHECKED = "UNCHECKED"


@dataclass(frozen=True, slots=True)
class SchemaChange:
    """One change to a table or a column. A view counts as a table."""

    action: Action
    table: Name = ()
    column: str | None = None
    new_name: Name = ()
    new_type: str | None = None
    problem: str | None = None
    #: Its statement's place in the migration. The changes of one statement happen together.
    number: int = 0
    line: int = 0
    sql: str = ""


#: How goose, dbmate and sql-migrate mark the migration, and the part that undoes it.
_PART = r"^--\s*(?:\+goose\s+|\+migrate\s+|migrate:)"
_DOWN = re.compile(rf"{_PART}down\b.*?(?={_PART}up\b|\Z)", re.I | re.M | re.S)
#: The splitter passes over a client's own commands.
_HARMLESS = words(
    """( ABORT ANALYZE BEGIN CLUSTER COMMENT COMMIT COPY DECLARE DELETE END EXPLAIN GO GRANT INSERT
    LOCK MERGE NOTIFY NULL OPTIMIZE PRAGMA PRINT RAISE REFRESH REINDEX RELEASE RESET RETURN REVOKE
    ROLLBACK SAVEPOINT SELECT SET SHOW START UNLOCK UPDATE VACUUM VALUES WITH"""
)
_MODIFIERS = words(
    """OR REPLACE ALTER GLOBAL LOCAL TEMP TEMPORARY TRANSIENT UNLOGGED EXTERNAL FOREIGN MATERIALIZED
    SECURE RECURSIVE DYNAMIC ICEBERG VIRTUAL FORCE ONLINE IGNORE"""
)
_BUILT_IN = words("SET_CONFIG SETVAL NEXTVAL CURRENT_SETTING NOW VERSION SLEEP")
_TO = ("TO", "AS")
_RELATIONS = ("TABLE", "VIEW")
#: No column comes from one of these.
_ASIDE = words("INDEX STATISTICS SEQUENCE ROLE USER POLICY DEFAULT")
_ON_TABLES = ("POLICY", "TRIGGER", "RULE")
_VERBS = words("ADD DROP RENAME CHANGE ALTER MODIFY")
_HARMLESS_ACTIONS = words(
    """ALGORITHM ATTACH AUTO_INCREMENT CHECK CLUSTER COMMENT DEFAULT DISABLE ENABLE ENGINE FORCE
    LOCK NOCHECK OWNER REPLICA RESET SET UNSET VALIDATE"""
)
_CONSTRAINTS = words("CONSTRAINT FOREIGN PRIMARY")
_NOT_COLUMNS = _CONSTRAINTS | words("INDEX KEY UNIQUE CHECK FULLTEXT SPATIAL")
_AFTER_COLUMN = ("", "CASCADE", "RESTRICT", "TO", "TYPE")
_AFTER_TYPE = words(
    """USING COLLATE NOT NULL DEFAULT COMMENT FIRST AFTER AUTO_INCREMENT PRIMARY UNIQUE CHECK
    REFERENCES GENERATED AS ON SET DROP ADD RESET RESTART OPTIONS UNSET VISIBLE INVISIBLE CHARSET
    CONSTRAINT"""
)


def read_migration(text: str, dialect: str = "") -> list[SchemaChange]:
    """List a migration's changes in order, without harmless statements such as INSERT."""
    dialect = check_dialect(dialect)
    forward = _DOWN.sub(lambda down: "\n" * down[0].count("\n"), normalise_text(text))
    changes = [
        replace(change, number=number, line=piece.line, sql=piece.written or piece.text)
        for number, piece in enumerate(split_script(forward, dialect))
        # Creating a routine does not run it.
        if not (piece.routine and piece.routine.name) or piece.kind is PieceKind.BROKEN
        for change in _changes_in(piece, dialect)
    ]
    return sorted(changes, key=lambda change: change.line)


def _changes_in(piece: Piece, dialect: str) -> Iterator[SchemaChange]:
    try:
        if piece.kind in (PieceKind.DYNAMIC, PieceKind.BROKEN):
            raise Unreadable(piece.reason or "The statement could not be read.")
        if piece.folded and (piece.folded != Folded() or has_marker(piece.text)):
            raise Unreadable(DYNAMIC_REASON)
        yield from _statement(tokenise(piece.text, rules_of(dialect)))
    except Unreadable as error:
        yield SchemaChange(Action.UNCHECKED, problem=str(error))


def _statement(tokens: Tokens) -> Iterator[SchemaChange]:
    first = tokens.peek().partition(" ")[0]
    if any(tokens.has(i, "TABLE") for i in _later_verbs(tokens)):
        raise Unreadable("Another ALTER or DROP stands inside the statement: is a ; missing?")
    if "SP_RENAME" in tokens.words[:6]:
        tokens.at = tokens.words.index("SP_RENAME") + 1
        yield _sp_rename(tokens)
    elif tokens.take("USE") or _sets_search_path(tokens):
        schemas = (part.take_name()[-1] for part in tokens.split() if part.peek() != "DEFAULT")
        yield SchemaChange(Action.SEARCH_PATH, tuple(schemas))
    elif tokens.take("RENAME"):
        tokens.take_any(_RELATIONS)
        for pair in tokens.split():
            table = pair.take_name()
            pair.take("TO")
            yield SchemaChange(Action.RENAME_TABLE, table, new_name=pair.take_name())
    elif verb := tokens.take_any(("ALTER", "DROP", "CREATE")):
        yield from _definition(verb, tokens)
    elif _is_call(tokens) or (first and first not in _HARMLESS):
        raise Unreadable("What a statement of this kind changes is not checked.")


def _is_call(tokens: Tokens) -> bool:
    """As in SELECT DropGeometryColumn(...), by which PostgreSQL's users run a routine."""
    opening = tokens.words.index("(") if "(" in tokens.words[:5] else 0
    if tokens.peek() not in ("SELECT", "PERFORM") or opening not in (2, 4):
        return False
    name = tokens.word(opening - 1)
    return tokens.find("FROM") is None and not name.startswith("PG_") and name not in _BUILT_IN


def _later_verbs(tokens: Tokens) -> list[int]:
    return [i + 1 for verb in ("ALTER", "DROP") for i in tokens.positions(verb) if i]


def _sets_search_path(tokens: Tokens) -> bool:
    if tokens.peek() != "SET" or "SEARCH_PATH" not in tokens.words[:3]:
        return False
    tokens.at = tokens.words.index("SEARCH_PATH") + 2
    return True


def _definition(verb: str, tokens: Tokens) -> Iterator[SchemaChange]:
    while tokens.take_any(_MODIFIERS):
        pass
    if verb == "CREATE" and tokens.peek() in ("ALGORITHM", "DEFINER", "SQL", "SQL SECURITY"):
        tokens.at = tokens.find_any(("VIEW",))
    if verb != "CREATE" and tokens.peek() in _ON_TABLES and (on := tokens.find("ON")):
        tokens.at = on + 1
        yield SchemaChange(Action.DROP_CONSTRAINT, tokens.take_name())
    elif not tokens.take_any(_RELATIONS):
        only_adds = verb == "ALTER" and not {"DROP", "RENAME", "SCHEMA"} & set(tokens.words[2:])
        if verb != "CREATE" and (tokens.done or not (only_adds or tokens.peek() in _ASIDE)):
            raise Unreadable(f"Only tables and views are checked in a {verb} statement.")
    elif verb == "CREATE":
        guarded = tokens.take("IF", "NOT", "EXISTS")
        action = Action.CREATE_IF_MISSING if guarded else Action.CREATE_TABLE
        yield SchemaChange(action, tokens.take_name())
    elif verb == "DROP":
        tokens.take("IF", "EXISTS")
        for part in tokens.split() or [tokens]:
            yield SchemaChange(Action.DROP_TABLE, part.take_name())
    else:
        yield from _alter(tokens)


def _alter(tokens: Tokens) -> Iterator[SchemaChange]:
    tokens.take("IF", "EXISTS")
    tokens.take("ONLY")
    table = tokens.take_name()
    _ = tokens.take("*") or tokens.take("WITH", "CHECK") or tokens.take("WITH", "NOCHECK")
    verb = None
    for action in tokens.split() or [tokens]:
        # T-SQL and Snowflake say ADD or DROP once for a whole list.
        lists = verb in ("ADD", "DROP") and (
            len(action) == 1 or action.peek() not in _HARMLESS_ACTIONS
        )
        verb = action.take_any(_VERBS) or (verb if lists else None)
        if verb:
            yield from _action(verb, table, action)
        elif action.take("SET", "SCHEMA"):
            yield SchemaChange(Action.RENAME_TABLE, table, new_name=(action.take_word(), table[-1]))
        elif action.take("SET", "UNUSED"):
            yield from _action("DROP", table, action)
        elif action.peek() not in _HARMLESS_ACTIONS:
            problem = "A part of this ALTER statement is not understood."
            yield SchemaChange(Action.UNCHECKED, table, problem=problem)


def _action(verb: str, table: Name, action: Tokens) -> Iterator[SchemaChange]:
    explicit = action.take_any(("COLUMN", "COLUMNS"))
    _ = action.take("IF", "EXISTS") or action.take("IF", "NOT", "EXISTS")
    word = action.peek().partition(" ")[0]
    # A column can be called key or index, and then no other name follows.
    is_column = action.peek() == word and action.peek(1) in _AFTER_COLUMN
    if not explicit and not is_column and word in (*_NOT_COLUMNS, "PARTITION"):
        if verb == "DROP" and word in _CONSTRAINTS:
            yield SchemaChange(Action.DROP_CONSTRAINT, table)
        elif verb == "DROP" and word == "PARTITION":
            yield SchemaChange(Action.UNCHECKED, table, problem="Dropped rows are not checked.")
    elif verb == "RENAME" and not explicit and (action.take_any(_TO) or not action.find("TO")):
        yield SchemaChange(Action.RENAME_TABLE, table, new_name=action.take_name())
    else:
        for part in group.split() if (group := action.take_group()) else [action]:
            yield from _column_action(verb, table, part)


def _column_action(verb: str, table: Name, action: Tokens) -> Iterator[SchemaChange]:
    column = action.take_word()
    if verb in ("ADD", "DROP") and action.find("DROP") is not None:
        raise Unreadable("A DROP follows a column with nothing between them: is a comma missing?")
    if verb in ("ADD", "DROP"):
        yield SchemaChange(Action[f"{verb}_COLUMN"], table, column)
        if verb == "DROP" and action.peek() not in ("", "CASCADE", "RESTRICT"):
            raise Unreadable("What follows the dropped column's name is not understood.")
        return
    action.take("TO")
    new = action.take_word() if verb in ("RENAME", "CHANGE") else column
    _ = action.take("SET", "DATA", "TYPE") or action.take("SET", "TYPE") or action.take("TYPE")
    end = action.find_any(_AFTER_TYPE)
    if action.has(end - 1, "CHARACTER", "SET") or action.has(end - 1, "CHAR", "SET"):
        end -= 1
    if end > action.at:
        yield SchemaChange(
            Action.RETYPE_COLUMN, table, column, new_type=action.text(action.at, end)
        )
    elif action.done and verb != "RENAME":
        raise Unreadable("The statement does not say what happens to the column.")
    if new != column:
        yield SchemaChange(Action.RENAME_COLUMN, table, column, (new,))


def _sp_rename(tokens: Tokens) -> SchemaChange:
    given = {}
    for usual, argument in zip(("OBJNAME", "NEWNAME", "OBJTYPE"), tokens.split(), strict=False):
        if argument.words[-1] != STRING:
            raise Unreadable("A name is put together when the SQL runs.")
        given[argument.word(1) if len(argument) > 1 else usual] = argument.items[-1].text
    old, new = (name_in(given.get(key, ""), tokens.rules) for key in ("OBJNAME", "NEWNAME"))
    kind = given.get("OBJTYPE", "").upper()
    if kind == "COLUMN" and len(old) > 1 and new:
        return SchemaChange(Action.RENAME_COLUMN, old[:-1], old[-1], new[-1:])
    if kind in ("", "OBJECT") and old and new:
        return SchemaChange(Action.RENAME_TABLE, old, new_name=new)
    raise Unreadable("What this call of sp_rename renames is not checked.")
