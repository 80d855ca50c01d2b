"""The text of a script, or of a routine's quoted body."""

import re
from functools import cached_property

from headwater_analysis.sql.text.lexer import Token, Tokens, tokenize
from headwater_analysis.sql.text.segments import Segment
from headwater_analysis.sql.text.syntax import Syntax


class ScriptText:
    def __init__(self, text: str, syntax: Syntax, first_line: int = 1, depth: int = 0) -> None:
        self.text = text
        self.syntax = syntax
        #: How many quoted bodies it is inside.
        self.depth = depth
        #: The statement that is being read, as it is written.
        self.statement = ""
        self._position = 0
        self._line = first_line

    @cached_property
    def has_goto(self) -> bool:
        return re.search(r"(?i)\bGOTO\b", self.text) is not None

    def line_at(self, position: int) -> int:
        """Find a position's line, counting from the last one asked for, which is always near."""
        if position >= self._position:
            self._line += self.text.count("\n", self._position, position)
        else:
            self._line -= self.text.count("\n", position, self._position)
        self._position = position
        return self._line

    def text_of(self, segment: Segment) -> str:
        return self.text[segment.start : segment.end].rstrip()

    def quote(self, tokens: Tokens) -> None:
        if tokens:
            self.statement = self.text[tokens[0].start : tokens[-1].end]

    def tokens_of(self, segment: Segment) -> list[Token]:
        return tokenize(self.text, self.syntax, segment.start, segment.end)
