"""A script, cut into the statements that the parser is given."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from headwater_analysis.sql.text.commands import (
    command_sql,
    output_after,
    output_file,
    unread_command,
)
from headwater_analysis.sql.text.folding.expansion import Outside, expanded
from headwater_analysis.sql.text.folding.rows import rows_of
from headwater_analysis.sql.text.piece import Execution, Piece, PieceKind
from headwater_analysis.sql.text.routines.blocks import BlockReader
from headwater_analysis.sql.text.routines.dynamic import add_execution
from headwater_analysis.sql.text.routines.finish import finished
from headwater_analysis.sql.text.routines.scope import Scope
from headwater_analysis.sql.text.routines.source import ScriptText
from headwater_analysis.sql.text.routines.tsql import BatchReader
from headwater_analysis.sql.text.routines.tsql_cuts import is_one_plain_statement
from headwater_analysis.sql.text.routines.units import (
    BROKEN_BLOCK,
    UnitReader,
    add_broken,
    creates_routine,
)
from headwater_analysis.sql.text.segments import Segment, SegmentKind, segments
from headwater_analysis.sql.text.syntax import Language, Syntax, syntax_of
from headwater_analysis.sql.text.tokens import words
from headwater_analysis.sql.text.typography import plain_sql

_NOTHING_OUTSIDE = Outside()
_FIRST_WORD = re.compile(r"(\w*+)\s*+(:?)")
_INTO = re.compile(r"\bINTO\b", re.IGNORECASE)
_INLINE_FUNCTION = re.compile(r"\bWITH\s++(?:FUNCTION|PROCEDURE)\b", re.IGNORECASE)
_TO_STDOUT = re.compile(r"(?is)(COPY\b.*\bTO\s+)STDOUT\b(.*)")
_GSET = re.compile(r"\\gset\b[ \t]*+(\w*)")
_LOOKS_LIKE_TSQL = re.compile(r"(?i)GO\b|DECLARE\s+@|CREATE\s+PROC(?:EDURE)?\s+[\w.]+[\s(]+@")
_MYSQL_TABLE = re.compile(r"CREATE\s+(?:TEMPORARY\s+)?(?:TABLE|DATABASE)\b", re.IGNORECASE)
_PROCEDURAL = words(
    "BEGIN CALL CASE DECLARE DO EXECUTE FOR IF LOOP PREPARE REPEAT SET WHILE DEALLOCATE"
)
#: Dialects in which SELECT ... INTO never makes a table.
_INTO_FILLS_VARIABLES = ("mysql", "oracle", "snowflake")


def split_script(text: str, dialect: str, outside: Outside = _NOTHING_OUTSIDE) -> Iterator[Piece]:
    """Yield every statement in order, those in routines and folded strings too. It never raises."""
    syntax = syntax_of(dialect)
    pieces, language = _split(text, syntax)
    return iter(expanded(pieces, syntax, partial(_split_executed, syntax, language), outside))


def unfolded_pieces(text: str, dialect: str) -> list[Piece]:
    """Split a script for a library, with its dynamic SQL left for each caller to fold."""
    return _split(text, syntax_of(dialect))[0]


def _split(text: str, syntax: Syntax) -> tuple[list[Piece], Language]:
    source = ScriptText(plain_sql(text, syntax), syntax)
    found = list(segments(source.text, source.syntax))
    language = source.syntax.language
    if not source.syntax.name and any(_LOOKS_LIKE_TSQL.match(source.text, s.start) for s in found):
        language = Language.TSQL
    return _pieces(Scope(source, language, []), found), language


def _split_executed(
    syntax: Syntax, language: Language, text: str, variables: Iterable[str]
) -> list[Piece]:
    script = Scope(ScriptText(text, syntax), language, [], variables=set(variables))
    return _pieces(script, list(segments(text, syntax, client=False)))


def _pieces(script: Scope, found: list[Segment]) -> list[Piece]:
    if script.language is Language.TSQL:
        _read_batches(script, found)
    else:
        _read_statements(script, found)
    return list(finished(script.drafts))


def _read_batches(script: Scope, found: list[Segment]) -> None:
    source, reader = script.source, BatchReader(script)
    for segment in found:
        source.statement = source.text_of(segment)
        if segment.kind is SegmentKind.STOP:
            reader.end_batch()
        elif segment.kind is SegmentKind.BROKEN:
            add_broken(reader.scope, segment)
        elif segment.kind is SegmentKind.COMMAND:
            _add_command(script, segment)
        elif segment.kind is SegmentKind.SQL:
            if reader.is_plain and is_one_plain_statement(source.statement):
                script.add(source.statement, segment.start)
            else:
                reader.feed(source.tokens_of(segment))


def _read_statements(script: Scope, found: list[Segment]) -> None:
    source, units = script.source, UnitReader(script, found)
    reader: BlockReader | None = None
    opener = 0
    #: Anonymous blocks in which a routine is being created.
    waiting: list[BlockReader] = []

    def abandon(block: BlockReader) -> None:
        block.scope.add("?", opener, kind=PieceKind.BROKEN, reason=BROKEN_BLOCK)
        block.close_all()

    for index, segment in enumerate(found):
        is_sql = segment.kind is SegmentKind.SQL
        if reader and not reader.is_open:
            reader = waiting.pop() if waiting else None
        creates = reader is not None and is_sql and _first_word(source, segment) == "ROUTINE"
        if reader and (creates or segment.kind is SegmentKind.STOP):
            if creates and not reader.scope.name:
                waiting.append(reader)
            else:
                # A routine that lacks its END must not swallow the next one.
                abandon(reader)
            reader = None
        script.in_block = script.in_block and bool(reader or waiting)
        if not script.in_block:
            script.exits.clear()
        if segment.kind is not SegmentKind.DATA:
            source.statement = source.text_of(segment)
        if segment.kind is SegmentKind.BROKEN:
            add_broken(reader.scope if reader else script, segment)
        elif segment.kind is SegmentKind.COMMAND:
            _add_command(script, segment)
        elif is_sql and reader:
            reader.feed(source.tokens_of(segment))
        elif is_sql and _is_procedural(source, segment):
            if tokens := source.tokens_of(segment):
                reader, opener = units.start(tokens), segment.start
        elif is_sql:
            _add_statement(script, segment, found[index + 1] if index + 1 < len(found) else None)
    for block in (reader, *waiting):
        if block and block.is_open:
            abandon(block)


def _add_command(script: Scope, segment: Segment) -> None:
    line = script.source.statement
    script.output = output_after(line, script.output)
    if command := command_sql(line):
        script.add(command[1], segment.start, kind=command[0])
    elif reason := unread_command(line):
        script.add("?", segment.start, kind=PieceKind.DYNAMIC, reason=reason)


def _first_word(source: ScriptText, segment: Segment) -> str:
    """In upper case; "ROUTINE" for the CREATE of one, and ":" for a label."""
    match = _FIRST_WORD.match(source.text, segment.start, segment.end)
    word = (match[2] or match[1].upper()) if match else ""
    may_create = word == "CREATE" or source.text.startswith("/*!", segment.start)
    return "ROUTINE" if may_create and creates_routine(source, segment) else word


def _is_procedural(source: ScriptText, segment: Segment) -> bool:
    text, dialect = source.text, source.syntax.name
    word = _first_word(source, segment)
    if word in ("ROUTINE", ":") or text.startswith(("<<", "/*!"), segment.start):
        return True
    if source.syntax.language is Language.PLPGSQL:
        # At its own level PostgreSQL's EXECUTE runs a PREPARE, whose SQL is in plain sight.
        return word == "DO"
    if dialect == "mysql" and text.find(":=", segment.start, segment.end) >= 0:
        return True
    if dialect == "oracle" and _INLINE_FUNCTION.search(text, segment.start, segment.end):
        return True
    if word in ("SELECT", "WITH") and dialect in _INTO_FILLS_VARIABLES:
        return bool(_INTO.search(text, segment.start, segment.end))
    return word in _PROCEDURAL


def _add_statement(script: Scope, segment: Segment, following: Segment | None) -> None:
    source = script.source
    sql, command = source.statement, ""
    if following and following.kind is SegmentKind.COMMAND and following.start == segment.end:
        command = source.text_of(following)
        source.statement = source.text[segment.start : following.end].rstrip()
    if source.syntax.mysql_comments and "/*!" in sql and not _MYSQL_TABLE.match(sql):
        sql = script.render(source.tokens_of(segment))
    if command.startswith(r"\gexec"):
        # Each cell of the result is a statement.
        rows = rows_of(source.tokens_of(segment))
        cells = [f"@hw_cell_{n}" for n in range(len(rows[0].cells) if rows else 1)]
        script.add(sql, segment.start, kind=PieceKind.TEXT, assigns=cells)
        for cell in cells:
            add_execution(script, Execution(cell), segment.start)
    elif gset := _GSET.match(command):
        script.add(sql, segment.start, assigns=[f"{gset[1].lower()}*"])
    elif file := output_file(command):
        # The line break ends any comment that the query ends with.
        copy = f"{sql}\n" if sql[:4].upper() == "COPY" else f"COPY ({sql}\n) TO STDOUT"
        copy = re.sub(r"(?i)\bSTDOUT\b(?!.*STDOUT)", lambda _: file, copy, count=1)
        script.add(copy.rstrip(), segment.start, kind=PieceKind.CLIENT_COPY)
    elif script.output and script.output.file and (shown := _TO_STDOUT.fullmatch(sql)):
        script.add(
            shown[1] + script.output.file + shown[2], segment.start, kind=PieceKind.CLIENT_COPY
        )
    elif sql:
        script.add(sql, segment.start)
