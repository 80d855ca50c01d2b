"""The secrets in text that is not well-formed SQL: a client's commands, and broken statements."""

import re
from collections.abc import Iterator

from sql_lineage.text.redaction.names import is_secret_name
from sql_lineage.text.redaction.values import Span, credential_spans, is_mask, personal_spans

_VARIABLE = re.compile(
    r"""(?i)(?:\\set(?:env)?|:setvar|!define|!set|def(?:ine)?|\.param\w*\s+set|exec(?:ute)?|set)\s+"""
    r"""([\w:@$.-]++)[ \t]*+(?::?=)?[ \t]*+['"\\]*+(.*[^\s'";\\])"""
)
_LOGINS = re.compile(
    r"""(?i)^conn(?:ect)?\s+[\w$#"]+/"?([^\s@";]+)"""
    r"""|(?-i:(?:\s-P|\s--password)[ =]?|\s-p(?=\D))['"]?([^\s'"]+)"""
    r"""|^!connect\s+\S+\s+\S+\s+(\S+)"""
    r"""|\b(?:sqlplus|sqlldr|expdp|impdp)\s+(?:\S+\s+)?[\w=]+/([^\s@]+)"""
)
_PATH_COMMAND = re.compile(r"(?i)\\(?:copy|[gio]r?)\b|\.(?:import|read|output|once)\b")
_QUOTED_PATH = re.compile(r"(?i)\b(?:from|to)\s++(?:'[^']*'|\S+)|^\S++(?<!copy)\s.*")
_ROWS = re.compile(r"(?i)\bVALUES\s*\(")
_RUN = re.compile(r"[^\s'\"`(),;$\\/*#-]++")


def free_text_spans(text: str) -> Iterator[Span]:
    yield from credential_spans(text)
    yield from personal_spans(text)


def command_spans(line: str) -> Iterator[Span]:
    yield from credential_spans(line)
    pathless = line
    if _PATH_COMMAND.match(line):
        pathless = _QUOTED_PATH.sub(lambda path: " " * len(path[0]), line)
    yield from personal_spans(pathless)
    variable = _VARIABLE.match(line)
    if variable and is_secret_name(variable[1]) and not is_mask(variable[2]):
        yield variable.span(2)
    for login in _LOGINS.finditer(line):
        yield login.span(login.lastindex or 0)


def setting_spans(statement: str) -> Iterator[Span]:
    """Hive and Spark take `SET name=value` with no quotes."""
    variable = _VARIABLE.match(statement)
    if variable and is_secret_name(variable[1]) and not re.search(r"""['"(`]|--|/\*""", statement):
        yield variable.span(2)


def broken_spans(text: str) -> Iterator[Span]:
    """Inside and outside cannot be told apart here. The quotes stay, so it breaks as it did."""
    for start, end in free_text_spans(text):
        yield from (run.span() for run in _RUN.finditer(text, start, end))
    if rows := _ROWS.search(text):
        yield from (run.span() for run in _RUN.finditer(text, rows.end()))
