"""Recognises a routine, a DO or a block, and starts the reader of its body."""

import re
from collections.abc import Sequence
from functools import cached_property

from headwater_analysis.sql.text.keywords import STARTERS
from headwater_analysis.sql.text.lexer import Kind, Token, Tokens, scan
from headwater_analysis.sql.text.literals import content_of
from headwater_analysis.sql.text.piece import NOT_SQL, PieceKind
from headwater_analysis.sql.text.routines import conditions
from headwater_analysis.sql.text.routines import header as headers
from headwater_analysis.sql.text.routines.blocks import (
    BlockReader,
    has_label,
    is_external,
    opens_block,
)
from headwater_analysis.sql.text.routines.dynamic import embedded_writes
from headwater_analysis.sql.text.routines.header import Header
from headwater_analysis.sql.text.routines.scope import Scope
from headwater_analysis.sql.text.routines.source import ScriptText
from headwater_analysis.sql.text.routines.variables import declare_parameters
from headwater_analysis.sql.text.segments import Segment, SegmentKind, segments
from headwater_analysis.sql.text.syntax import Language
from headwater_analysis.sql.text.tokens import find, key_at, token_at, words

BROKEN_QUOTE = "A quote or a comment in it never ends."
BROKEN_BLOCK = "A block in it never ends."

#: Bodies quoted inside bodies are read to this depth.
DEEPEST_BODY = 4
#: A trigger function's body is read once for each table that runs it, up to this many.
MOST_TRIGGER_TABLES = 100

#: Here a function in another language sees only its arguments, and cannot query a table.
_SEALED_FUNCTIONS = ("bigquery", "snowflake", "redshift", "hive", "spark")
_SQL_LANGUAGES = (None, "sql", "plpgsql")
_BLOCK_STARTS = words("DECLARE BEGIN << #")
_CONTROL = words("IF WHILE LOOP REPEAT FOR CASE")
_HAS_SCRIPTING = ("", "bigquery", "mysql", "snowflake", "spark")
_STARTS_A_BLOCK = re.compile(r"(?:\s|--[^\n]*+){0,1000}(?:DECLARE|BEGIN)\b", re.IGNORECASE)
_FOUND = re.compile(r"\bFOUND\b", re.IGNORECASE)
_MENTIONS_TRIGGER = re.compile(r"CREATE\s+(?:OR\s+REPLACE\s+)?(?:CONSTRAINT\s+)?TRIGGER\b", re.I)


class UnitReader:
    def __init__(self, script: Scope, all_segments: Sequence[Segment]) -> None:
        self._script = script
        self._segments = all_segments
        self._packages: dict[str, Scope] = {}

    def start(self, tokens: Tokens) -> BlockReader:
        """Reads a statement at the script's own level. The reader is open if more belongs to it."""
        script = self._script
        reader = self._routine(script, tokens, unquoted=True) or self._inline_functions(tokens)
        if reader is None:
            first, dialect = tokens[0].key, script.source.syntax.name
            scope, scripted = script, dialect in _HAS_SCRIPTING
            if script.language in (Language.PLSQL, Language.SNOWFLAKE):
                if first in ("DECLARE", "<<") or (first == "BEGIN" and opens_block(tokens)):
                    scope = self._new_scope(script, tokens, "", script.language)
                    scope.output = script.output if script.language is Language.PLSQL else None
            elif scripted:
                begins = first == "BEGIN" and opens_block(tokens)
                script.in_block = begins or first in _CONTROL or has_label(tokens)
            reader = BlockReader(scope, self._nested)
            if scope is script and not script.in_block and not (scripted and first == "DECLARE"):
                reader.plain_statement(tokens)
            else:
                reader.feed(tokens)
        return reader

    def _inline_functions(self, tokens: Tokens) -> BlockReader | None:
        if self._script.language is not Language.PLSQL or tokens[0].key in _BLOCK_STARTS:
            return None
        index = find(tokens, ("WITH",))
        if key_at(tokens, index + 1) not in ("FUNCTION", "PROCEDURE"):
            return None
        reader = BlockReader(self._script, self._nested)
        reader.open_inline_functions(tokens, index)
        return reader

    def _nested(self, scope: Scope, tokens: Tokens) -> bool:
        return self._routine(scope, tokens, unquoted=False) is not None

    def _routine(self, outer: Scope, tokens: Tokens, *, unquoted: bool) -> BlockReader | None:
        syntax, first = outer.source.syntax, tokens[0].key
        done = BlockReader(outer, self._nested)
        if first in ("DO", "EXECUTE"):
            body = next(
                (token for token in reversed(tokens) if _is_block(token, first, outer)), None
            )
            if body is None or (first == "EXECUTE" and len(tokens) != 3):
                return None
            language = headers.language_of(tokens, 1)
            self._quoted(outer, tokens, Header(first, "", [], 1), body, language)
            return done
        header = headers.read_header(tokens) if first == "CREATE" else None
        if header is None:
            return None
        body = headers.quoted_body(tokens, header)
        start = None if body else headers.body_start(tokens, header, syntax)
        language = headers.language_of(tokens[: start[0]] if start else tokens, header.rest)
        if body and language is None and syntax.name in ("hive", "spark"):
            language = "java"
        if key_at(tokens, header.rest) == "WRAPPED" or (start and is_external(tokens, start[0])):
            language = "external"
        if body or (language not in _SQL_LANGUAGES and header.kind in ("FUNCTION", "PROCEDURE")):
            self._quoted(outer, tokens, header, body, language)
            return done
        if start is None or not unquoted:
            return None
        return self._unquoted(outer, tokens, header, *start)

    def _unquoted(
        self, outer: Scope, tokens: Tokens, header: Header, start: int, declares: bool
    ) -> BlockReader:
        language = Language.PLSQL if declares else outer.language
        scope = self._new_scope(outer, tokens, header.name, language)
        scope.trigger_table, scope.renames = header.table, header.renames
        scope.parameters = declare_parameters(scope, header.parameters)
        if header.kind == "PACKAGE":
            # A body sees the variables and cursors of its specification.
            specification = self._packages.setdefault(headers.last_part(header.name), scope)
            scope.parent = None if specification is scope else specification
        if header.kind == "ALERT":
            condition = find(tokens, ("IF",), header.rest) + 1
            conditions.guard(scope, tokens[condition : start - 1])
        reader = BlockReader(scope, self._nested)
        if declares:
            reader.open_declarations()
        reader.feed(tokens[start:])
        return reader

    def _quoted(
        self, outer: Scope, tokens: Tokens, header: Header, body: Token | None, language: str | None
    ) -> None:
        syntax = outer.source.syntax
        is_function = header.kind == "FUNCTION" and language not in _SQL_LANGUAGES
        reaches_out = any(token.key == "EXTERNAL_ACCESS_INTEGRATIONS" for token in tokens)
        if is_function and syntax.name in _SEALED_FUNCTIONS and not reaches_out:
            return
        code = content_of(body, syntax).value if body else ""
        if body is None or language not in _SQL_LANGUAGES or outer.source.depth >= DEEPEST_BODY:
            scope = self._new_scope(outer, tokens, header.name, outer.language)
            reason = NOT_SQL
            if body and language in _SQL_LANGUAGES:
                reason = f"Routines are nested more than {DEEPEST_BODY} deep."
            for text in dict.fromkeys(embedded_writes(code)) or ("?",):
                scope.add(text, tokens[0].start, kind=PieceKind.DYNAMIC, reason=reason)
            return
        is_trigger = any(token.key == "TRIGGER" for token in tokens[header.rest :])
        triggers = self._triggers.get(headers.last_part(header.name), []) if is_trigger else []
        for trigger in triggers if 0 < len(triggers) <= MOST_TRIGGER_TABLES else [header]:
            spoken = outer.language if syntax.name == "snowflake" else Language.PLPGSQL
            scope = self._new_scope(outer, tokens, header.name, spoken)
            scope.trigger_table, scope.renames = trigger.table, trigger.renames
            if is_trigger and not trigger.table:
                scope.variables.update(("new", "old"))
            scope.parameters = declare_parameters(scope, header.parameters)
            if header.kind == "FUNCTION" and not _STARTS_A_BLOCK.match(code):
                # In a function that is one query, Snowflake's parameters have no colon.
                scope.variables.update(name.lstrip(":") for name in scope.parameters)
            if _STARTS_A_BLOCK.match(code) and _FOUND.search(code):
                scope.variables.add("found")
            line = outer.source.line_at(body.start)
            scope.source = ScriptText(code, syntax, line, outer.source.depth + 1)
            self._body(scope, is_function=header.kind == "FUNCTION" and language != "plpgsql")

    def _body(self, scope: Scope, *, is_function: bool) -> None:
        source = scope.source
        reader = BlockReader(scope, self._nested)
        broken = False
        for segment in segments(source.text, source.syntax, client=False):
            tokens, source.statement = source.tokens_of(segment), source.text_of(segment)
            if segment.kind is SegmentKind.BROKEN:
                broken = True
                add_broken(reader.scope, segment)
            elif is_function and not reader.is_open and _is_expression(tokens):
                scope.add("SELECT " + scope.render(tokens, expression=True), segment.start)
            else:
                reader.feed(tokens)
        if reader.is_open and not broken:
            scope.add("?", 0, kind=PieceKind.BROKEN, reason=BROKEN_BLOCK)
        reader.close_all()

    def _new_scope(self, outer: Scope, tokens: Tokens, name: str, language: Language) -> Scope:
        line = outer.source.line_at(tokens[0].start)
        return Scope(outer.source, language, outer.drafts, name, line)

    @cached_property
    def _triggers(self) -> dict[str, list[Header]]:
        """PostgreSQL's triggers by their function, which the script defines before them."""
        source = self._script.source
        found: dict[str, dict[str, Header]] = {}
        for segment in self._segments:
            if _MENTIONS_TRIGGER.match(source.text, segment.start, segment.end):
                tokens = source.tokens_of(segment)
                header = headers.read_header(tokens)
                if header and header.table and (name := headers.trigger_function(tokens, header)):
                    same = found.setdefault(name, {}).setdefault(header.table, header)
                    same.renames.update(header.renames)
        return {name: list(tables.values()) for name, tables in found.items()}


def add_broken(scope: Scope, segment: Segment) -> None:
    text = scope.source.text_of(segment)
    scope.add(text, segment.start, kind=PieceKind.BROKEN, reason=BROKEN_QUOTE)


def creates_routine(source: ScriptText, segment: Segment) -> bool:
    tokens = scan(source.text, source.syntax, segment.start, segment.end)
    return headers.routine_kind_at(tokens) is not None


def _is_block(token: Token, verb: str, scope: Scope) -> bool:
    """DO takes a block, and Snowflake's clients need EXECUTE IMMEDIATE around one."""
    if token.kind is not Kind.STRING:
        return False
    value = content_of(token, scope.source.syntax).value
    if verb == "DO":
        return scope.source.syntax.dollar_tag is not None and not value.isidentifier()
    return scope.language is Language.SNOWFLAKE and bool(_STARTS_A_BLOCK.match(value))


def _is_expression(tokens: Tokens) -> bool:
    first = token_at(tokens, 0).key
    known = first in STARTERS or first in _BLOCK_STARTS or first in ("VALUES", "TABLE", "NOTIFY")
    return bool(tokens) and not (known and not (first == "REPLACE" and key_at(tokens, 1) == "("))
