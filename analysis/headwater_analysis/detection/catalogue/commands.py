"""Passwords on a command line, as in `sshpass -p`, `zip -P` and `openssl -k`."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from headwater_analysis.detection.catalogue.found import Certainty, Found
from headwater_analysis.detection.catalogue.secrets import is_word, value_of
from headwater_analysis.detection.re2_syntax import loosened
from headwater_graph.common.secret_names import is_secret_name

_VALUE = r"""(?:\\?"([^"\n\0]+?)\\?"|'([^'\n\0]++)'|['"]?([^\s\0'"]++))"""
#: What parts two arguments. A command may go on in the next line.
_SPACE = r"(?:[ \t]|\\\r?\n){1,200}+"
_ACCOUNT = r"""['"]?[^\s\0'":,%]{1,100}+"""

#: For some programs, what stands right before a password. Long options need no entry.
_BEFORE_PASSWORD = {
    # Later options are those of the command that it runs, where -p is a port.
    "sshpass": r"^(?: -[ve]| -P \S+)* -v*p ?",
    # Short options may share a dash, as in `zip -rP`.
    "zip unzip zipcloak": r" -[a-zA-OQ-Z0-9]{0,6}P ?",
    "bcp sqlcmd osql isql tsql bsqldb freebcp ipmitool": r" -P ?",
    "7z 7za 7zr 7zz rar unrar": r" -h?p",
    "mysql mysqldump mysqlimport mysqladmin mysqlpump mysqlsh mariadb mariadb-dump": r" -p",
    "openssl": r" (?:-[kK] |-pass(?:in|out|word)? (?:pass:|(?=['\"]pass:)))",
    "ccrypt ccencrypt ccdecrypt": r" (?:-K|--key) ",
    "mcrypt": r" (?:-k|--key) ",
    "aescrypt mongo mongosh mongodump mongoexport mongoimport mongorestore beeline cqlsh"
    " cypher-shell tabcmd ncftp ncftpput ncftpget mydumper myloader": r" -p ?",
    "docker podman az helm oc cf": r" login(?: \S+){0,8}? -p ",
    "aws": r" configure set \S{0,60}(?:secret_access_key|session_token) ",
    "redis-cli valkey-cli": r" -a ",
    "ldapsearch ldapadd ldapmodify vsql": r" -w ?",
    "keytool": r" -(?:src|dest)?(?:store|key)pass ",
    "curl": rf" (?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user(?: |=)){_ACCOUNT}:",
    "lftp": rf" -u ?{_ACCOUNT},",
    "smbclient": rf" (?:-U ?|--user(?: |=)){_ACCOUNT}%",
    "sqlplus sqlldr expdp impdp rman": r""" (?:-\w+ )*(?:userid=)?['"]?[\w$#]+/(?=[^\s@])""",
    "gpg gpg2 wget age clickhouse-client sqoop": r"(?!)",
}
_OPTIONS = {
    program: re.compile((before + _VALUE).replace(" ", f"(?:{_SPACE})"))
    for programs, before in _BEFORE_PASSWORD.items()
    for program in programs.split()
}
_NAMES = "|".join(_OPTIONS)
#: Only Windows takes a program's name in any case. Elsewhere `MySQL` is prose.
_PROGRAM = re.compile(rf"(?<![\w.-])({_NAMES}|(?ai:(?:{_NAMES})\.exe))\"?(?=[ \t])")
#: Up to the next pipe, `;` or `&&`, which in quotes are none.
_ARGUMENTS = re.compile(
    r"""(?:"[^"\n\0]{0,200}+"|'[^'\n\0]{0,200}+'|\\\r?\n|[;|&](?=\S)|[^|;&\n\0]){0,600}+"""
)
_LONG_OPTION = re.compile(rf"(?<![\w-])--([a-z][\w-]{{1,40}}+)[ \t=]++(?!-){_VALUE}")
_PIPED = re.compile(
    rf"(?<![\w-])(?:echo|printf)[ \t]++(?:-n[ \t]++|['\"]?%s['\"]?[ \t]++)?{_VALUE}[ \t]*+\|"
    r"[^|\n\0]{0,200}?(?:--pass(?:phrase-fd[ =]0|word-stdin)|-pass stdin|sudo -S)"
)
_ENDS_AT_SERVICE = ("sqlplus", "sqlldr", "expdp", "impdp", "rman")


def command_secrets(text: str) -> Iterator[Found]:
    """Find the passwords that are given to a program as arguments, or echoed into it."""
    if not any(cue in text for cue in (" -", "\t-", "\n-", "configure set", *_ENDS_AT_SERVICE)):
        return
    commands: list[range] = []
    read_until: dict[str, int] = {}
    for program in _PROGRAM.finditer(text):
        name = program[1].lower().removesuffix(".exe")
        if program.end() < read_until.get(name, 0):
            continue
        arguments = _ARGUMENTS.match(text, program.end())
        assert arguments, "it also matches nothing"
        commands.append(range(*arguments.span()))
        read_until[name] = arguments.end()
        for option in _OPTIONS[name].finditer(arguments[0]):
            for found in value_of(option, Certainty.SURE):
                start, end = program.end() + found.start, program.end() + found.end
                if name in _ENDS_AT_SERVICE:
                    end = start + len(text[start:end].partition("@")[0])
                yield found._replace(start=start, end=end)
    for option in _LONG_OPTION.finditer(text) if "--" in text else ():
        if is_secret_name(option[1]) and not option[1].startswith(("no-", "ask-")):
            # Prose about an option has a word after it too.
            is_run = any(option.start() in each for each in _near(commands, option.start()))
            is_prose = option.lastindex == 4 and is_word(option[4])
            doubt = Certainty.POSSIBLE if is_prose else Certainty.LIKELY
            yield from value_of(option, Certainty.SURE if is_run else doubt)
    for piped in _PIPED.finditer(text) if "|" in text else ():
        yield from value_of(piped, Certainty.SURE)


def command_cues() -> list[tuple[str, ...]]:
    """List RE2 expressions, of which one group all match where `command_secrets` finds one."""
    options = rf"\s-|configure set|{'|'.join(_ENDS_AT_SERVICE)}"
    return [(loosened(_PROGRAM), options), (loosened(_PIPED),)]


def _near(commands: list[range], position: int) -> list[range]:
    """The last command that starts before a position, if there is one."""
    after = bisect_right(commands, position, key=lambda command: command.start)
    return commands[max(after - 1, 0) : after]
