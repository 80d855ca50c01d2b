"""The lines of a script that its client runs itself, and the SQL that some of them stand for."""

import re
from typing import NamedTuple

from headwater_analysis.sql.text.notebooks import FOREIGN_CELL
from headwater_analysis.sql.text.piece import PieceKind
from headwater_analysis.sql.text.syntax import Client

# SQL*Plus reads these words as commands only outside PL/SQL, where they may name variables.
_SQLPLUS_ANYWHERE = (
    r"@|(?:PROMPT|REM|REMARK|SPOOL|WHENEVER)\b(?![ \t]*+(?::=|\())|SHOW?[ \t]+ERR(?:ORS?)?\b"
)
_SQLPLUS_OUTSIDE = (
    r"!|(?:ACCEPT|BREAK|BTITLE|CLEAR|COL|COLUMN|COMPUTE|CONN|CONNECT|DEF|DEFINE|DESC|DESCRIBE|"
    r"DISCONNECT|EXEC|EXECUTE(?!\s+IMMEDIATE)|EXIT|HOST|PAUSE|PRINT|PRO|QUIT|SHOW?|START|TIMING|"
    r"PROMPT|REM|REMARK|"
    r"TTITLE|UNDEF|UNDEFINE|VAR|VARIABLE|SET(?!\s+(?:TRANSACTION|ROLE|CONSTRAINTS?)\b))(?![\w$#])"
)
_STARTS = {
    Client.PSQL: r"\\",
    Client.MYSQL: r"\\|(?:DELIMITER|SOURCE|TEE)[ \t]|NOTEE\b|USE[ \t]+[\w`$-]+[ \t]*$",
    Client.SQLCMD: r":[a-z]|!!",
    Client.SQLPLUS: _SQLPLUS_ANYWHERE,
    Client.DOT: r"\.[a-z]|#",
    Client.BANG: r"!|(?:ADD|DELETE)[ \t]+(?:JAR|FILE|ARCHIVE)S?[ \t]+\S*[/.]|dfs[ \t]",
}
SQLPLUS_COMMAND = re.compile(_SQLPLUS_OUTSIDE, re.IGNORECASE)
DELIMITER = re.compile(r"""DELIMITER[ \t]+['"]?([^\s'"]{1,16})""", re.IGNORECASE)

_COPY = re.compile(r"\\copy\b\s*(.*)", re.IGNORECASE)
_COPY_FILE = re.compile(
    r"""(?i)\b(?:from|to)\s++(?!(?:p?stdin|p?stdout|program)\b)([^\s'"();]++)(?=[^()]{0,200}(?:\(|$))"""
)
_CONNECT = re.compile(r"\\(?:c|connect|u)\s+(?:-reuse-previous=\w+\s+)?([^\\]+)")
_SETTING = re.compile(r"(\w+)\s*=\s*(?:'([^']+)'|([^\s'&]+))")
_URL = re.compile(r"://(?:[^/]*@)?(?P<host>[^/?]*)/?(?P<dbname>[^?\s]*)")
_SQLCMD_CONNECT = re.compile(r":connect\s+(?:tcp:)?([^\s,]+)(?:,(\d+))?", re.IGNORECASE)
_SQLPLUS_CONNECT = re.compile(r'CONN(?:ECT)?\s+(?:\w+\[)?([a-z][\w$#]*|"[^"]+")', re.IGNORECASE)
_IMPORT = re.compile(r"""\.import\s+(.*)""")
_IMPORT_OPTION = re.compile(r"(?<!\S)(?:--?(?:skip|schema)\s+\S+|--?\w+)")
_ARGUMENT = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s;]+)""")
_SENDS_ROWS = r"\\gx?\s++(?:\([^()]*+\)\s*+)?+"
_OUTPUT_FILE = re.compile(rf"{_SENDS_ROWS}(?![|(\\])(\S.*)")
_TO_A_PROGRAM = re.compile(rf"{_SENDS_ROWS}\|")
_EXEC = re.compile(r"EXEC(?:UTE)?\s+(?!:)(.+)", re.IGNORECASE)


_OUTPUT = re.compile(
    r"(?i)(\\o|\\out|SPOOL|SPO|:out|\.output|\.once|!spool|!set\s+output_file(?==)|tee|notee|\\T)"
    r"(?:(?:\s+|=)(.*))?"
)
_NO_FILE = ("off", "out", "stdout", "stderr", "/dev/null", "nul", "none")
_SHELL = re.compile(r"(?i)(?:\\!|:?!!|HOST\s|system\s|\.shell\s|\.system\s|dfs\s|!\s)\s*(.*)")
_ONLY_PRINTS = re.compile(
    r"(?i)(?:echo|date|pwd|ls|dir|clear|cls|sleep|mkdir|cd|rm|del|-ls|-rm\w*|-mkdir)\b[^>|;&`]*"
)
_DUMPS = re.compile(r"(?i)\.(?:dump|backup|save|clone|restore)\b")
INCLUDE = re.compile(
    r"""(?ix)
    (?: (?P<verb> \\ir?|\\include\w*|\\\.|source|:r|\.read|!source|!load|!run|start ) [ \t]+
    | (?P<at>@@?) [ \t]* ) (?P<path> '[^'\n]+' | "[^"\n]+" | [^\s;]+ ) (?P<arguments>[^\n]*)"""
)


class Output(NamedTuple):
    """Where a client sends the rows of the queries that follow."""

    #: As a literal. None where they go to a program.
    file: str | None
    is_once: bool = False


def command_pattern(clients: tuple[Client, ...]) -> re.Pattern[str]:
    starts = "|".join(_STARTS[client] for client in clients)
    return re.compile(
        f"{starts}|{FOREIGN_CELL}" if starts else "(?!)", re.IGNORECASE | re.MULTILINE
    )


def command_sql(line: str) -> tuple[PieceKind, str] | None:
    """Return the SQL that a command stands for, if it moves data or changes what names mean."""
    line = line.rstrip("; \t")
    if copy := _COPY.match(line):
        return PieceKind.CLIENT_COPY, "COPY " + _with_quoted_file(copy[1])
    if (connect := _CONNECT.match(line)) and (use := _psql_connection(_arguments(connect[1]))):
        return PieceKind.STATEMENT, use
    if server := _SQLCMD_CONNECT.match(line):
        return PieceKind.STATEMENT, _use(None, *server.groups())
    if account := _SQLPLUS_CONNECT.match(line):
        return PieceKind.STATEMENT, f"USE SCHEMA {account[1]}"
    if line[:3].upper() == "USE":
        return PieceKind.STATEMENT, line
    if imported := _IMPORT.match(line):
        found = _arguments(_IMPORT_OPTION.sub("", imported[1]))
        if len(found) == 2 and not found[0].startswith("|") and "--schema" not in line:
            return PieceKind.CLIENT_COPY, f"COPY {found[1]} FROM {_literal(found[0])}"
    if call := _EXEC.match(line):
        return PieceKind.STATEMENT, f"CALL {call[1]}" + ("" if "(" in call[1] else "()")
    return None


def unread_command(line: str) -> str | None:
    """Say why a command may move data that cannot be followed, if it may."""
    if INCLUDE.match(line):
        return "It runs a file that was not found among those that are read."
    if re.match(FOREIGN_CELL, line, re.IGNORECASE):
        return "The notebook's cell is not SQL, and may move any data."
    if _TO_A_PROGRAM.match(line):
        return "It hands a query's rows to a program, which may put them anywhere."
    if (shell := _SHELL.match(line)) and not _ONLY_PRINTS.fullmatch(shell[1]):
        return "It runs a shell command, which may move any data."
    return (
        "It copies a whole database, whose tables it does not name." if _DUMPS.match(line) else None
    )


def output_after(line: str, current: Output | None) -> Output | None:
    """Return where rows go after a command. None is the screen."""
    match = _OUTPUT.fullmatch(line.rstrip("; \t"))
    if match is None:
        return current
    found = [each for each in _arguments(match[2] or "") if not each.startswith("-")]
    if not found or found[0].lower() in _NO_FILE:
        return None
    file, verb = found[0], match[1].lower()
    if verb.startswith("spo") and not re.search(r"\.\w+$", file):
        file += ".lst"
    return Output(None if file.startswith("|") else _literal(file), verb == ".once")


def output_file(line: str) -> str | None:
    r"""Return, as a literal, the file into which psql's `\g file` sends a query's rows."""
    match = _OUTPUT_FILE.match(line)
    found = _arguments(match[1]) if match else []
    return _literal(found[0]) if found else None


def _with_quoted_file(copy: str) -> str:
    """psql takes a file name without quotes; the server does not."""
    depth = 0
    for mark in re.finditer(r"""'[^']*'|"[^"]*"|[()]|\b(?i:from|to)\b""", copy):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if not depth and mark[0].isalpha():
            if file := _COPY_FILE.match(copy, mark.start()):
                return copy[: file.start(1)] + _literal(file[1]) + copy[file.end(1) :]
            return copy[: mark.end()] + re.sub(r"(?i)^(\s+)p(?=std)", r"\1", copy[mark.end() :])
    return copy


def _psql_connection(arguments: list[str]) -> str | None:
    """psql takes a database, a user, a host and a port, or else one connection string."""
    given = dict(zip(("dbname", "user", "host", "port"), arguments, strict=False))
    first = given.get("dbname", "")
    if "=" in first or "://" in first:
        given = url.groupdict() if (url := _URL.search(first)) else {}
        given |= {name: quoted or bare for name, quoted, bare in _SETTING.findall(first)}
    given = {name: value for name, value in given.items() if value not in ("", "-")}
    if given.get("host", "").startswith("/"):
        # The folder of a socket, which the server that runs the script has.
        del given["host"]
    if "dbname" not in given and "host" not in given:
        return None
    return _use(given.get("dbname"), given.get("host"), given.get("port"))


def _use(database: str | None, host: str | None, port: str | None) -> str:
    """`USE SERVER` is no engine's SQL: it stands for a client's new connection."""
    words = ["USE"]
    if host:
        words += ["SERVER", _literal(f"{host}:{port}" if port else host)]
    if database:
        # psql does not fold the name, so any but a plain one is quoted.
        is_plain = re.fullmatch(r"[a-z_][a-z\d_]*", database)
        words += ["CATALOG", database if is_plain else '"' + database.replace('"', '""') + '"']
    return " ".join(words)


def _arguments(text: str) -> list[str]:
    return [match[match.lastindex or 0] for match in _ARGUMENT.finditer(text)]


def _literal(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
