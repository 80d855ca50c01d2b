"""What a string literal holds."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from headwater_analysis.sql.text.lexer import Token
from headwater_analysis.sql.text.syntax import Syntax

_OPENER = re.compile(r"""\$\w*\$|([\w&]{0,2})(?:'''|\"\"\"|['"`])""")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True, slots=True)
class Content:
    """A literal's value, and where it stands in the script."""

    value: str
    start: int
    end: int
    #: The offset in `value` after each escape, which is one character longer in the script.
    escapes: tuple[int, ...] = ()

    def position(self, offset: int) -> int:
        return self.start + offset + bisect_right(self.escapes, offset)


def content_of(token: Token, syntax: Syntax) -> Content:
    text = token.text
    opener = _OPENER.match(text)
    assert opener, "only strings and quoted names have content"
    prefix = (opener[1] or "").lower()
    quote = opener[0][len(prefix) :]
    if len(quote) == 3 and not syntax.triple_quotes and quote[0] != "$":
        quote = quote[0]
    verbatim = quote[0] == "$" or "r" in prefix
    margin = len(quote)
    if syntax.q_quotes and prefix.endswith("q") and len(text) >= len(prefix) + 4:
        verbatim, margin = True, 2
    raw = text[len(prefix) + margin : len(text) - margin]
    start, end = token.start + len(prefix) + margin, token.end - margin
    if verbatim or (quote not in raw and "\\" not in raw):
        return Content(raw, start, end)

    escapes: list[int] = []

    def unescape(match: re.Match[str]) -> str:
        escapes.append(match.end() - len(escapes) - 1)
        return _CONTROLS.get(match[0][1], match[0][1])

    backslash = r"|\\." if syntax.backslash_escapes or prefix == "e" else ""
    doubled = quote * 2 if len(quote) == 1 else "(?!)"
    value = re.sub(doubled + backslash, unescape, raw, flags=re.DOTALL)
    return Content(value, start, end, tuple(escapes))
