"""Tokens, in linear time, from any text at all.

sqlglot's tokenizer refuses a whole script for one open quote, and costs half of a parse.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from headwater_analysis.sql.text.syntax import Syntax


class Kind(Enum):
    WORD = auto()
    #: A quoted name.
    NAME = auto()
    STRING = auto()
    NUMBER = auto()
    SYMBOL = auto()
    COMMENT = auto()
    #: A quote or a comment that never ends, with all that follows it.
    UNCLOSED = auto()


@dataclass(slots=True)
class Token:
    kind: Kind
    text: str
    start: int
    end: int
    #: A word in upper case, or a symbol. Empty for the rest: no literal passes for a keyword.
    key: str


Tokens = Sequence[Token]

_COMMENT_EDGE = re.compile(r"/\*|\*/")
_STRING_PREFIX = r"(?:[nN]?[qQ]|[rRbB]{1,2}|[eEnNxX]|[uU]&)"
_NUMBER = (
    r"(?:0[xX][\da-fA-F]++|(?:\d++(?:\.(?!\.)\d*+)?|(?<![\w.])\.\d++)(?:[eE][-+]?\d++)?)(?!\w)"
)


def _quoted(quote: str, *, backslash: bool) -> str:
    plain = rf"[^{quote}\\]*+" if backslash else f"[^{quote}]*+"
    escape = rf"(?:{quote}{quote}|\\.)" if backslash else quote * 2
    return f"{quote}(?>{plain}(?:{escape}{plain})*){quote}"


def string_pattern(syntax: Syntax) -> str:
    """Build the pattern of strings. Each form starts at its quote, so scans can skip words."""
    forms = []
    quotes = "'\"" if syntax.double_quoted_strings else "'"
    guard = ""
    if syntax.triple_quotes:
        forms += [rf"{q * 3}(?>(?:[^{q}\\]++|\\.|{q}(?!{q}{q}))*){q * 3}" for q in quotes]
        guard = "(?!'''|\"\"\")"
    if syntax.e_strings:
        forms.append(r"(?<=\b[eE])" + _quoted("'", backslash=True))
        guard = r"(?<!\b[eE])"
    if syntax.raw_strings:
        forms += [rf"(?<=\b[rR]){q}[^{q}]*+{q}" for q in quotes]
    if syntax.q_quotes:
        pairs = [("[", "]"), ("(", ")"), ("{", "}"), ("<", ">")]
        pairs += [(mark, mark) for mark in '!#|~^$%@*/+="`']
        bodies = "|".join(f"{re.escape(left)}.*?{re.escape(right)}'" for left, right in pairs)
        openers = re.escape("".join(left for left, _ in pairs))
        forms.append(rf"(?:(?<=\b[qQ])|(?<=\b[nN][qQ]))'(?:{bodies})")
        guard = rf"(?!(?:(?<=\b[qQ])|(?<=\b[nN][qQ]))'[{openers}])"
    forms += [guard + _quoted(q, backslash=syntax.backslash_escapes) for q in quotes]
    return "|".join(forms)


def name_pattern(syntax: Syntax) -> str:
    backslash = syntax.name in ("bigquery", "clickhouse")
    forms = [] if syntax.double_quoted_strings else [_quoted('"', backslash=backslash)]
    if syntax.backticks:
        forms.append(_quoted("`", backslash=backslash))
    if syntax.brackets:
        # Never across lines: a stray bracket would pair with that of another statement.
        forms.append(r"\[(?:[^\]\n]|\]\]){0,256}\]")
    return "|".join(forms)


def comment_pattern(syntax: Syntax) -> str:
    """Build the pattern of comments, except nested ones, which `comment_end` reads."""
    forms = [r"--[^\n]*+"]
    if syntax.mysql_comments:
        # Only the two ends of a versioned comment are comments.
        forms = [r"(?:--(?=[\s-]|\Z)|(?<![^\s;])--)[^\n]*+", r"/\*!\d{0,6}+(?!\\)", r"\*/(?!\*)"]
    if syntax.nested_comments:
        forms.append(r"/\*(?>(?:[^*/]++|\*(?!/)|/(?!\*))*)\*/")
    else:
        forms.append(r"/\*.*?\*/")
    # Jinja's, in which an apostrophe would open a string.
    forms.append(r"\{#(?:[^#{]++|#(?!\})|\{(?!#)){0,200}+#\}")
    if syntax.hash_comments:
        forms.append(r"#[^\n]*+")
    if syntax.slash_comments:
        forms.append(r"//[^\n]*+")
    return "|".join(forms)


def dollar_pattern(syntax: Syntax) -> str:
    if syntax.dollar_tag is None:
        return "(?!)"
    # AS$$ is a single word to PostgreSQL, but no one means it so.
    return rf"(?:(?<![\w$])|(?<=\b[aA][sS]))\${syntax.dollar_tag}\$"


def path_pattern(syntax: Syntax) -> str:
    """Build the pattern of Snowflake's unquoted paths, where `/*` and `//` are no comment."""
    if not syntax.slash_comments:
        return "(?!)"
    return r"@[\w.~%$]++/[^\s;,)']*+|://[^\s;']*+"


def quote_marks(syntax: Syntax) -> str:
    return "'\"`" if syntax.backticks else "'\""


def comment_end(text: str, start: int, end: int, syntax: Syntax) -> int | None:
    """Find the end of a block comment that `comment_pattern` did not match."""
    if syntax.nested_comments:
        depth = 0
        for edge in _COMMENT_EDGE.finditer(text, start, end):
            depth += 1 if edge[0] == "/*" else -1
            if not depth:
                return edge.end()
    return None


@cache
def _token_pattern(syntax: Syntax) -> re.Pattern[str]:
    letters = r"\w$" if syntax.hash_comments or syntax.dollar_tag is not None else r"\w$#"
    sigils = "#{0,2}" if "#" in letters else ""
    return re.compile(
        rf"""[\s\ufeff]*+(?:(?P<path>{path_pattern(syntax)})"""
        rf"|(?P<COMMENT>{comment_pattern(syntax)})"
        rf"""|(?P<STRING>{_STRING_PREFIX}?(?=['"])(?:{string_pattern(syntax)}))"""
        rf"|(?P<NAME>{name_pattern(syntax)})"
        rf"|(?P<NUMBER>{_NUMBER})"
        rf"|(?P<dollar>{dollar_pattern(syntax)})"
        rf"|(?P<UNCLOSED>[{quote_marks(syntax)}])"
        r"|(?P<comment>/\*)"
        rf"|(?P<WORD>[aA][sS](?=\$\w{{0,63}}\$)|(?:@{{1,2}}|\$|{sigils})\w[{letters}]*+)"
        r"|(?P<SYMBOL>:=|::|=>|->>?|#>>?|\.\.|\|\||<<|>>|.)|\Z)",
        re.DOTALL,
    )


def scan(text: str, syntax: Syntax, start: int = 0, end: int | None = None) -> Iterator[Token]:
    """Yield every token of `text[start:end]`, comments too."""
    end = len(text) if end is None else end
    match_at = _token_pattern(syntax).match
    while (match := match_at(text, start, end)) and (group := match.lastgroup):
        first, start = match.span(group)
        found = match[group]
        if group == "WORD":
            yield Token(Kind.WORD, found, first, start, found.upper())
        elif group == "SYMBOL":
            yield Token(Kind.SYMBOL, found, first, start, found)
        elif group in ("STRING", "NUMBER", "NAME", "COMMENT", "path"):
            yield Token(_PLAIN_KINDS[group], found, first, start, "")
        else:
            kind, close = Kind.UNCLOSED, None
            if group == "dollar" and (closer := text.find(found, start, end)) >= 0:
                kind, close = Kind.STRING, closer + len(found)
            elif group == "comment" and (close := comment_end(text, first, end, syntax)):
                kind = Kind.COMMENT
            start = close or end
            yield Token(kind, text[first:start], first, start, "")


_PLAIN_KINDS = {**Kind.__members__, "path": Kind.NAME}


def tokenize(text: str, syntax: Syntax, start: int = 0, end: int | None = None) -> list[Token]:
    """List the tokens of `text[start:end]` without its comments."""
    return [token for token in scan(text, syntax, start, end) if token.kind is not Kind.COMMENT]
