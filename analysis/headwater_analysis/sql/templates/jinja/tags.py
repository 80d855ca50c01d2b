"""Finds the tags in a SQL file. Braces that only look like one, as in '{{1,2}}', stay text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from jinja2 import TemplateSyntaxError, nodes

from headwater_analysis.sql.templates.jinja.folding import parse

_OPENER = re.compile(
    r"\{\{(?=[-+]?\s*+(?:[A-Za-z_.(]|(?<=\s)['\"\[\d]))|\{%(?=[-+]?\s*+[a-z]+\b)|\{#"
)
_CLOSERS = {"{{": "}}", "{%": "%}", "{#": "#}"}
_END_OF_RAW = re.compile(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_KEYWORD = re.compile(
    r"(?:end)?(?:if|for|set|macro|call|filter|with|block|raw|autoescape)\b"
    r"|(?:elif|else|do|include|import|from|extends|break|continue)\b"
)
#: Go's templates have the same braces, and their plain forms are read as Jinja's.
_GO_FIELD = re.compile(r"(?<![\w)\]])\.(?=[A-Za-z_])")
_GO_BRANCH = re.compile(r"(else\s+)?if\s+(?:(eq|ne)\s+(\S+)\s+)?(.+)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Template:
    #: Each run of text between two tags is in the tree as its number in `runs`.
    tree: nodes.Template
    runs: list[tuple[int, int]]


def template_of(text: str) -> Template | None:
    """Parse a file's tags. None if it has none, or if they do not go together."""
    runs: list[tuple[int, int]] = []
    source: list[str] = []
    done = 0
    for start, end, tag in _tags(text):
        if text[start + 2] == "-":
            start = done + len(text[done:start].rstrip())
        source += (f"{len(runs)} ", tag)
        runs.append((done, max(start, done)))
        done = end
        while text[end - 3] == "-" and text[done : done + 1].isspace():
            done += 1
    if not runs:
        return None
    source.append(f"{len(runs)} ")
    runs.append((done, len(text)))
    try:
        return Template(parse("".join(source)), runs)
    except TemplateSyntaxError:
        return None


def _tags(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield each tag's span, and the tag as the parser is to see it."""
    position, open_go_branches = 0, 0
    closers = dict.fromkeys(_CLOSERS, 0)
    while opener := _OPENER.search(text, position):
        kind, start, position = opener[0], opener.start(), opener.end()
        if 0 <= closers[kind] < position:
            closers[kind] = text.find(_CLOSERS[kind], position)
        if closers[kind] < 0 or text.find(kind, position, closers[kind]) >= 0:
            continue
        end = closers[kind] + 2
        inside = text[position : end - 2].strip("-+").strip()
        tag = None
        if kind == "{#":
            tag = ""
        elif kind == "{%" and inside == "raw":
            raw_end = _END_OF_RAW.search(text, end)
            yield start, end, ""
            if raw_end is None:
                return
            start, end, tag = *raw_end.span(), ""
        elif kind == "{%":
            tag = f"{{% {inside} %}}" if _KEYWORD.match(inside) else None
        elif go := _GO_BRANCH.fullmatch(inside):
            compared = f"{go[3]} {'==' if go[2] == 'eq' else '!='} " if go[2] else ""
            test = _GO_FIELD.sub("", compared + go[4])
            test = test if _is_expression(test) else f"condition_{start}"
            tag = f"{{% {'elif' if go[1] else 'if'} {test} %}}"
            open_go_branches += not go[1]
        elif open_go_branches and inside in ("else", "end"):
            tag = "{% else %}" if inside == "else" else "{% endif %}"
            open_go_branches -= inside == "end"
        elif _is_expression(inside := inside.removeprefix(".")):
            tag = f"{{{{ {inside} }}}}"
        if tag is not None:
            yield start, end, tag
            position = end


def _is_expression(text: str) -> bool:
    try:
        parse(f"{{{{ {text} }}}}")
    except TemplateSyntaxError:
        return False
    return True
