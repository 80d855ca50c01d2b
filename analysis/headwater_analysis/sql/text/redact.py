"""A script with its credentials and personal values blanked, and its lineage as it was."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby

from headwater_analysis.detection.blanking import MOST_PASSES, Edit
from headwater_analysis.detection.catalogue import (
    BLANK,
    Certainty,
    find_values,
    is_mask,
    may_hold_value,
)
from headwater_analysis.detection.catalogue.contacts import FILE_TYPES
from headwater_analysis.detection.pseudonyms import Pseudonyms, path_span
from headwater_analysis.sql.text.keywords import STARTER
from headwater_analysis.sql.text.lexer import Kind, Token, comment_pattern, scan, string_pattern
from headwater_analysis.sql.text.literals import Content, content_of
from headwater_analysis.sql.text.redaction import lines
from headwater_analysis.sql.text.redaction.lines import Span
from headwater_analysis.sql.text.redaction.logged import mark_logged
from headwater_analysis.sql.text.redaction.meaning import mark_meaningful
from headwater_analysis.sql.text.redaction.rows import mark_rows
from headwater_analysis.sql.text.redaction.secrets import mark_secrets
from headwater_analysis.sql.text.redaction.statement import Role, Statement
from headwater_analysis.sql.text.segments import SegmentKind, segments
from headwater_analysis.sql.text.syntax import Syntax, syntax_of
from headwater_analysis.sql.text.typography import plain_sql

#: SQL quoted inside SQL is read to this depth, and blanked whole below it.
DEEPEST_SQL = 6
#: For SQL that is only shown, and need not meet any stored name.
_ANY_PSEUDONYMS = Pseudonyms(os.urandom(32))

_HOLDS_SQL = re.compile(rf"[\s(]*+(?:{STARTER}\s|--(?!---BEGIN)|/\*|<<|#variable|(?i:IF|SELECT)\b)")
_RUNS_STRINGS = re.compile(r"(?i)\b(?:EXEC(?:UTE)?|PREPARE|sp_executesql)\b")
_PATH = re.compile(
    r"(?:[\w+.-]+://|[/~@]|\.{1,2}/|[A-Za-z]:[\\/]|\\\\)\S*|\S*/\S*\.\w{2,8}"
    rf"|(?:[\w+.-]+://|[/~.]|[A-Za-z]:\\|(?=\S+$))[^\n|<>]*\.(?i:{FILE_TYPES})"
)
_PLAIN_INSERT = re.compile(
    r"""(?i)(?:INSERT|REPLACE)\s[\w\s.`"\[\]]{1,300}?(?:\([\w\s,`"\[\]]*+\)\s*+)?\bVALUES\s*+(?=\()"""
)
_PLAIN_ROWS = re.compile(r"(?i)(?:[\s(),0+-]++|N?''|NULL|TRUE|FALSE|DEFAULT){1,1000}")
_COMMENTED_ROWS = re.compile(r"\bVALUES ?\((?=['\d])(?:[^\n*]|\*(?!/)){1,2000}", re.IGNORECASE)
_COMMENT_TEXT = re.compile(r"(?:[^*/]++|\*(?!/)|(?<!\*)/(?!\*))+")
_IS_CODE = re.compile(r"""[;'"(]|\b(?:FROM|SET|WHERE)\b""", re.IGNORECASE)
_BEFORE_TABLE = ("FROM", "JOIN", "INTO", "UPDATE", "USING", ".", ",")
_GLUED = re.compile(r"[\w!@%^&+=.?~]*")
_TAG = re.compile(r"\{\{ ?[A-Za-z_][^{}\n]{0,300}+\}\}")
_BINARY_PREFIX = re.compile(r"[xXbB]['\"]")


@dataclass(frozen=True, slots=True)
class _Options:
    syntax: Syntax
    pseudonyms: Pseudonyms | None
    logged: bool
    #: How many strings deep this SQL is quoted.
    depth: int = 0


def redact(
    text: str,
    dialect: str,
    pseudonyms: Pseudonyms | None = _ANY_PSEUDONYMS,
    *,
    logged: bool = False,
) -> str:
    """Blank a script. Every line keeps its number, and a second pass changes nothing.

    A value in a name or a path becomes its pseudonym, or with None stays. Of `logged` SQL, every
    literal goes that lineage does not need. Line ends become LF.
    """
    rules = _Options(syntax_of(dialect), pseudonyms, logged)
    text = plain_sql(text, rules.syntax)
    for _ in range(MOST_PASSES):
        redacted = _applied(text, _script_edits(_without_quotes_in_tags(text, rules.syntax), rules))
        if redacted == text:
            break
        text = redacted
    return text


def _without_quotes_in_tags(text: str, syntax: Syntax) -> str:
    """In `'{{ var('day') }}'` the inner quotes are Jinja's, and the whole is one string of SQL."""

    def as_one_string(found: re.Match[str]) -> str:
        quote = found["quote"]
        return _TAG.sub(lambda tag: tag[0].replace(quote, " "), found[0]) if quote else found[0]

    return _strings_with_tags(syntax).sub(as_one_string, text) if "{{" in text else text


@cache
def _strings_with_tags(syntax: Syntax) -> re.Pattern[str]:
    string = rf"""(?P<quote>['"])(?:{_TAG.pattern}|(?!(?P=quote))[^\n]){{0,1000}}+(?P=quote)"""
    return re.compile(f"{comment_pattern(syntax)}|{_TAG.pattern}|{string}")


def _applied(text: str, edits: Iterable[Edit]) -> str:
    """The edits may overlap. Inside a literal, none puts a quote, so none needs an escape."""
    parts: list[str] = []
    done = 0
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if end <= done:
            continue
        if start >= done:
            parts += (text[done:start], replacement)
        parts.append("\n" * (text.count("\n", max(start, done), end) - replacement.count("\n")))
        done = end
    return "".join(parts) + text[done:]


def _blanked(spans: Iterable[Span], offset: int) -> Iterator[Edit]:
    return ((offset + start, offset + end, BLANK) for start, end in spans if end > start)


def _script_edits(text: str, rules: _Options) -> Iterator[Edit]:
    syntax, depth, done = rules.syntax, rules.depth, 0
    runs_strings = rules.logged and _RUNS_STRINGS.search(text) is not None
    for segment in segments(text, syntax, client=not depth):
        start, end = segment.start, segment.end
        yield from _comment_edits(text[done:start], done)
        done = end
        if segment.kind is SegmentKind.DATA:
            yield start, end, ""
        elif segment.kind is SegmentKind.BROKEN:
            yield from _blanked(lines.broken_spans(text[start:end]), start)
        elif segment.kind is SegmentKind.STOP:
            yield from _comment_edits(text[start:end], start)
        elif segment.kind is SegmentKind.COMMAND:
            yield from _command_edits(text, rules, start, end)
        elif not depth and (rows := _plain_rows(text, syntax, start, end)):
            yield rows
        else:
            yield from _statement_edits(text, rules, start, end, runs_strings)
    yield from _comment_edits(text[done:], done)


def _comment_edits(comments: str, offset: int) -> Iterator[Edit]:
    """An edit must not take a comment's end with it."""
    if len(comments) > 8:
        for part in _COMMENT_TEXT.finditer(comments):
            yield from _blanked(lines.value_spans(part[0]), offset + part.start())
        for line in _COMMENTED_ROWS.finditer(comments):
            yield from _blanked(lines.broken_spans(line[0]), offset + line.start())


def _command_edits(text: str, rules: _Options, start: int, end: int) -> Iterator[Edit]:
    line = text[start:end]
    paths = list(lines.path_spans(line))
    yield from _blanked(lines.command_spans(line, paths), start)
    for left, right in paths:
        yield from _shifted(_place_edits(line[left:right], rules), start + left)
    if line[:5].lower().startswith(("\\copy", "exec")):
        yield from _statement_edits(text, replace(rules, depth=1), start, end)


@cache
def _row_literal(syntax: Syntax) -> re.Pattern[str]:
    return re.compile(rf"({string_pattern(syntax)})|\d++(?:\.\d++)?", re.DOTALL)


def _plain_rows(text: str, syntax: Syntax, start: int, end: int) -> Edit | None:
    """A dump is mostly rows of bare literals, which one substitution blanks."""
    head = _PLAIN_INSERT.match(text, start, end)
    if not head:
        return None

    def blank(literal: re.Match[str]) -> str:
        return "''" + "\n" * literal[1].count("\n") if literal[1] else "0"

    rows = _row_literal(syntax).sub(blank, text[head.end() : end])
    return None if _PLAIN_ROWS.sub("", rows) else (head.end(), end, rows)


def _statement_edits(
    text: str, rules: _Options, start: int, end: int, runs_strings: bool = False
) -> Iterator[Edit]:
    syntax = rules.syntax
    tokens: list[Token] = []
    scanned = scan(text, syntax, start, end)
    for is_comment, group in groupby(scanned, lambda token: token.kind is Kind.COMMENT):
        if is_comment:
            # Together, since a private key takes many lines.
            comments = list(group)
            yield from _comment_edits(text[comments[0].start : comments[-1].end], comments[0].start)
        else:
            tokens += group
    if tokens and tokens[0].key == "SET" and syntax.name in ("hive", "spark"):
        yield from _blanked(lines.setting_spans(text[start:end]), start)
    statement = Statement(tokens, syntax.name)
    for mark in (mark_meaningful, mark_rows, mark_secrets):
        mark(statement)
    if rules.logged:
        mark_logged(statement, runs_strings)
    for index, token in enumerate(tokens):
        role = statement.roles.get(index)
        is_hidden = role is not None and role is not Role.MEANINGFUL
        if token.kind is Kind.STRING:
            yield from _string_edits(token, role, rules)
        elif token.kind is Kind.UNCLOSED:
            yield from _blanked(lines.broken_spans(token.text), token.start)
        elif token.kind is Kind.NUMBER and role is not Role.MEANINGFUL:
            if role or _is_card(token):
                yield token.start, token.end, "0x00" if token.text[1:2] in ("x", "X") else "0"
        elif is_hidden and token.kind is Kind.WORD:
            yield token.start, _glued_end(text, token.end, end), BLANK
        elif is_hidden and token.kind is Kind.NAME and token.text[0] in '"`[':
            yield token.start + 1, token.end - 1, BLANK
        elif len(token.text) > 7 and rules.pseudonyms:
            yield from _name_edits(token, rules.pseudonyms)


def _name_edits(token: Token, pseudonyms: Pseudonyms) -> Iterator[Edit]:
    """In a name, or in a number that names a column, as one in a PIVOT's list does."""
    margin = 1 if token.kind is Kind.NAME and token.text[0] in '"`[' else 0
    name = token.text[margin : len(token.text) - margin]
    if pseudonyms.name(name) == name:
        return
    edits = pseudonyms.path_edits(name) if _is_path(name) else pseudonyms.name_edits(name)
    if token.kind is Kind.NUMBER:
        yield token.start, token.end, f"'{pseudonyms.name(name)}'"
    else:
        yield from _shifted(edits, token.start + margin)


def _is_card(number: Token) -> bool:
    digits = number.text.partition(".")[0]
    return len(digits) > 12 and bool(find_values(digits, Certainty.POSSIBLE))


def _is_path(value: str) -> bool:
    return len(value) < 2000 and _PATH.fullmatch(value) is not None


def _glued_end(text: str, position: int, end: int) -> int:
    """An unquoted password may have marks in it that no name has."""
    rest = _GLUED.match(text, position, end)
    return rest.end() if rest else position


def _string_edits(token: Token, role: Role | None, rules: _Options) -> Iterator[Edit]:
    content = content_of(token, rules.syntax)
    value = content.value
    if role in (Role.ROW, Role.SECRET):
        if role is Role.ROW or not is_mask(value):
            blank = "" if role is Role.ROW else BLANK
            # Hexadecimal and bit strings must still be that.
            yield content.start, content.end, "00" if _BINARY_PREFIX.match(token.text) else blank
    elif role is Role.SQL or (role is not Role.OTHER_CODE and _HOLDS_SQL.match(value)):
        yield from _sql_edits(content, rules)
    elif not may_hold_value(value):
        return
    elif _is_path(value) or (role is Role.MEANINGFUL and "/" in value and "=" not in value):
        yield from _inside(content, _place_edits(value, rules))
    elif role is Role.MEANINGFUL:
        yield from _inside(content, _blanked(lines.secret_spans(value), 0))
        yield from _inside(content, rules.pseudonyms.name_edits(value) if rules.pseudonyms else ())
    else:
        yield from _inside(content, _blanked(lines.value_spans(value), 0))


def _place_edits(place: str, rules: _Options) -> Iterator[Edit]:
    """A path's folders and file get pseudonyms. A URL's account and query are no part of a name."""
    start, end = path_span(place)
    if rules.pseudonyms:
        yield from rules.pseudonyms.path_edits(place)
    outside = (span for span in lines.value_spans(place) if not start <= span[0] < end)
    yield from _blanked(outside if rules.pseudonyms else lines.secret_spans(place), 0)


def _sql_edits(content: Content, rules: _Options) -> Iterator[Edit]:
    if rules.depth >= DEEPEST_SQL:
        yield content.start, content.end, BLANK
        return
    value = content.value
    yield from _inside(content, _script_edits(value, replace(rules, depth=rules.depth + 1)))
    # It may only begin as SQL does ('Call me on ...'), or be in another language.
    bare = _without_quoted(value, rules.syntax)
    spans = lines.personal_spans(bare) if _IS_CODE.search(value) else lines.value_spans(bare)
    yield from _inside(content, _blanked(spans, 0))


def _without_quoted(sql: str, syntax: Syntax) -> str:
    """Spaces for its literals and numbers, and for the `table@link.domain` that looks like mail."""
    parts: list[str] = []
    done, previous = 0, ""
    for token in scan(sql, syntax):
        is_card = token.kind is Kind.NUMBER and _is_card(token)
        is_table = syntax.name == "oracle" and previous in _BEFORE_TABLE
        if token.kind in (Kind.STRING, Kind.NAME, Kind.COMMENT) or is_card or is_table:
            parts += (sql[done : token.start], " " * len(token.text))
            done = token.end
        previous = token.key
    return "".join(parts) + sql[done:]


def _shifted(edits: Iterable[Edit], offset: int) -> Iterator[Edit]:
    return ((offset + start, offset + end, new) for start, end, new in edits)


def _inside(content: Content, edits: Iterable[Edit]) -> Iterator[Edit]:
    return ((content.position(start), content.position(end), new) for start, end, new in edits)
