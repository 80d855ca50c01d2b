"""A statement's tokens, with a cursor.

sqlglot parses queries. The clauses around them vary too much between engines and versions, and
most do not matter to lineage, so they are read here and what is not needed is stepped over.
"""

import re
import threading
import unicodedata
from collections.abc import Container, Iterator

from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType
from sqlglot.tokens import Tokenizer

from headwater_analysis.sql.dialects import Rules, sqlglot_dialect
from headwater_analysis.sql.limits import MAX_CHARACTERS, TooLarge, Unreadable
from headwater_analysis.sql.syntax.foreign_quotes import with_double_quotes
from headwater_analysis.sql.syntax.token_edges import with_parameters_apart, with_whole_links

#: In `Tokens.words`, these stand for every token of their kind.
STRING, NUMBER, QUOTED = "'", "0", '"'

_STAND_INS = {
    **{kind: STRING for kind in TokenType if kind.name.endswith("STRING")},
    TokenType.NUMBER: NUMBER,
    TokenType.IDENTIFIER: QUOTED,
}
_OPENING = frozenset("([{")
_CLOSING = frozenset(")]}")
_NAME_START = re.compile(r'[^\W\d]|["#@]|\d+[^\W\d]')
_NAME_PIECE = re.compile(r'[\w"#@.]|\$\w')
_DOTTED_PART = re.compile(r'"((?:[^"]|"")*)"|`([^`]*)`|\[([^\]]*)\]|([^.\s]+)')
#: Dashes, quotes and operators from prose, which sqlglot would take for letters of a name.
_TYPESET = re.compile("[\xab\xb4\xbb\u200b\u2010-\u2064\u2200-\u22ff\uff01-\uff0f\uff1a-\uff1f]")

Name = tuple[str, ...]


class _Tokenizers(threading.local):
    """One for each dialect and thread: making one costs as much as a short statement does."""

    def __init__(self) -> None:
        self._made: dict[str, Tokenizer] = {}

    def of(self, dialect: str) -> Tokenizer:
        if dialect not in self._made:
            self._made[dialect] = sqlglot_dialect(dialect).tokenizer()
        return self._made[dialect]


_tokenizers = _Tokenizers()


def tokenise(text: str, rules: Rules) -> "Tokens":
    if len(text) > MAX_CHARACTERS:
        raise TooLarge(MAX_CHARACTERS, "characters")
    # After some first words, such as RENAME, sqlglot takes all the rest for one string.
    sql = "," + _respelled(text, rules.name)
    try:
        items = _tokenizers.of(rules.name).tokenize(sql)
    except TokenError:
        raise Unreadable("The statement has a quote or a comment that never ends.") from None
    del items[: 1 if items[0].token_type is TokenType.COMMA else 2]
    while items and items[-1].token_type is TokenType.SEMICOLON:
        items.pop()
    if not sql.isascii():
        _check_names(items)
    stand_in = _STAND_INS.get
    return Tokens(sql, items, [stand_in(t.token_type) or t.text.upper() for t in items], rules)


def _check_names(items: list[Token]) -> None:
    for item in items:
        if item.token_type in (TokenType.VAR, TokenType.IDENTIFIER) and "\ufffd" in item.text:
            raise Unreadable("A name holds bytes that are no text. Save the file as UTF-8.")
        if item.token_type is TokenType.VAR and (found := _TYPESET.search(item.text)):
            what = unicodedata.name(found[0]).lower()
            raise Unreadable(f"The statement holds {found[0]} ({what}), which is no part of SQL.")


def _respelled(text: str, dialect: str) -> str:
    if not dialect:
        return with_double_quotes(text)
    if dialect == "snowflake" and text[:3].upper() in ("PUT", "GET"):
        # The `/*` of a bare path would open a comment.
        return text.replace("/*", "/_")
    if dialect == "oracle":
        return with_whole_links(text)
    if "$" in text and sqlglot_dialect(dialect).tokenizer_class.HEREDOC_STRINGS:
        return with_parameters_apart(text, dialect)
    return text


def name_in(text: str, rules: Rules) -> Name:
    """Split a dotted name that is given as a string."""
    return tuple(
        rules.fold(bare) if bare else (double.replace('""', '"') or back or square)
        for double, back, square, bare in _DOTTED_PART.findall(text)
    )


class Tokens:
    __slots__ = ("at", "items", "rules", "sql", "words")

    def __init__(self, sql: str, items: list[Token], words: list[str], rules: Rules) -> None:
        self.sql = sql
        self.items = items
        #: Each token in upper case, or its stand-in.
        self.words = words
        self.rules = rules
        self.at = 0

    def __len__(self) -> int:
        return len(self.words)

    @property
    def done(self) -> bool:
        return self.at >= len(self.words)

    def word(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def past(self, index: int, optional: str) -> int:
        """Step over the token at `index` if it is this optional word."""
        return index + 1 if self.word(index) == optional else index

    def peek(self, ahead: int = 0) -> str:
        return self.word(self.at + ahead)

    def has(self, index: int, *words: str) -> bool:
        return tuple(self.words[index : index + len(words)]) == words

    def take(self, *words: str) -> bool:
        found = self.has(self.at, *words)
        if found:
            self.at += len(words)
        return found

    def take_any(self, words: Container[str]) -> str | None:
        word = self.peek()
        if word not in words:
            return None
        self.at += 1
        return word

    def take_string(self) -> str | None:
        return self.items[self.at - 1].text if self.take(STRING) else None

    def take_group(self) -> "Tokens | None":
        """Take what stands in the parentheses at the cursor, if there are any."""
        if self.peek() != "(":
            return None
        start, end = self.at + 1, self.closing(self.at)
        self.at = end + 1
        return self.slice(start, end)

    def take_word(self) -> str:
        """Take one identifier, spelled as the engine stores it."""
        word = self.peek()
        if word != STRING and not _NAME_START.match(word):
            raise Unreadable("A name is missing from the statement.")
        text = self._spelling(self.at)
        self.at += 1
        return text if word in (QUOTED, STRING) else self.rules.fold(text)

    def take_name(self) -> Name:
        """Take a dotted name. T-SQL's `db..t` has an empty part."""
        is_spelled = self.has(self.at, "IDENTIFIER", "(", STRING, ")")
        if is_spelled and (name := name_in(self.items[self.at + 2].text, self.rules)):
            self.at += 4
            return name
        if self.peek() == STRING:
            return (self.take_word(),)
        if not _NAME_START.match(self.peek()) or self.has(self.at, "IDENTIFIER", "("):
            raise Unreadable("A table's name is missing, or is put together when the SQL runs.")
        parts = [""]
        while True:
            quoted, text = self.peek() == QUOTED, self._spelling(self.at)
            if quoted and not self.rules.paths_in_quotes:
                parts[-1] += text
            else:
                first, *others = (text if quoted else self.rules.fold(text)).split(".")
                parts[-1] += first
                parts += others
            self.at += 1
            if not self._continues_name():
                break
        if not parts[-1] or (self._touches() and self.peek() in ("$", "{", "&")):
            raise Unreadable("A table's name is put together when the SQL runs.")
        return tuple(parts)

    def take_path(self) -> str:
        """Take a string, or a stage as it is written."""
        if self.peek() in (STRING, QUOTED):
            self.at += 1
            return self.items[self.at - 1].text
        if self.done:
            raise Unreadable("A path is missing from the statement.")
        start = self.at
        self.at += 1
        while self._touches() and self.peek() not in ("(", ")", ","):
            self.at += 1
        return self.text(start, self.at)

    def _continues_name(self) -> bool:
        word = self.peek()
        if word == "." or (self.peek(-1) == "." and word):
            return True
        if word == "-":
            return self.rules.paths_in_quotes and self._touches()
        both_bare = QUOTED not in (word, self.peek(-1))
        return both_bare and self._touches() and _NAME_PIECE.match(word) is not None

    def _touches(self) -> bool:
        return not self.done and self.items[self.at].start == self.items[self.at - 1].end + 1

    def _spelling(self, index: int) -> str:
        token = self.items[index]
        if self.words[index] in (QUOTED, STRING):
            return token.text
        # The tokeniser may have put a keyword into upper case.
        written = self.sql[token.start : token.end + 1]
        return written if written.upper() == self.words[index] else token.text

    def positions(self, word: str) -> list[int]:
        found, index = [], -1
        for _ in range(self.words.count(word)):
            index = self.words.index(word, index + 1)
            found.append(index)
        return found

    def closing(self, index: int) -> int:
        """Find where the bracket at `index` is closed."""
        depth, words = 0, self.words
        for position in range(index, len(words)):
            word = words[position]
            if word in _OPENING:
                depth += 1
            elif word in _CLOSING:
                depth -= 1
                if depth == 0:
                    return position
        raise Unreadable("The statement has a bracket that is never closed.")

    def level(self, start: int | None = None) -> Iterator[int]:
        """Yield the positions outside brackets, up to the end of the enclosing bracket."""
        position = self.at if start is None else start
        while position < len(self.words) and self.words[position] not in _CLOSING:
            yield position
            if self.words[position] in _OPENING:
                position = self.closing(position)
            position += 1

    def find(self, *words: str, start: int | None = None) -> int | None:
        """Find the next place outside brackets where these words follow each other."""
        first = words[0]
        return next(
            (i for i in self.level(start) if self.words[i] == first and self.has(i, *words)), None
        )

    def find_any(self, words: Container[str], start: int | None = None) -> int:
        """Find the next of these words outside brackets, or else the end of this level."""
        end = self.at if start is None else start
        for position in self.level(start):
            if self.words[position] in words:
                return position
            end = (self.closing(position) if self.words[position] in _OPENING else position) + 1
        return end

    def skip_to(self, *words: str) -> bool:
        """Moves the cursor past these words, if they come."""
        position = self.find(*words)
        if position is not None:
            self.at = position + len(words)
        return position is not None

    def split(self) -> list["Tokens"]:
        """Split the rest at commas outside brackets and outside types such as MAP<a, b>."""
        parts, start, angles = [], self.at, 0
        for position in self.level():
            word = self.words[position]
            if word == "<" and self.word(position - 1) in ("ARRAY", "MAP", "STRUCT", "RANGE"):
                angles += 1
            elif word == ">" and angles:
                angles -= 1
            elif word == "," and not angles:
                parts.append(self.slice(start, position))
                start = position + 1
        return [part for part in (*parts, self.slice(start)) if part]

    def slice(self, start: int, end: int | None = None) -> "Tokens":
        return Tokens(self.sql, self.items[start:end], self.words[start:end], self.rules)

    def rest(self) -> "Tokens":
        return self.slice(self.at)

    def text(self, start: int, end: int) -> str:
        return self.sql[self.items[start].start : self.items[end - 1].end + 1]

    def splice(self, start: int, end: int, sql: str = "") -> None:
        """Puts the tokens of `sql` in the place of those from `start` to `end`."""
        new = tokenise(sql, self.rules) if sql else self.slice(0, 0)
        self.items[start:end] = [Token(token.token_type, token.text) for token in new.items]
        self.words[start:end] = new.words

    def after(self, sql: str) -> "Tokens":
        """Return the remaining tokens, with those of `sql` in front."""
        joined = self.rest()
        joined.splice(0, 0, sql)
        return joined
