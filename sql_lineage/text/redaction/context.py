"""What a literal's place in its statement says about it."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise

from sql_lineage.text.lexer import Kind, Tokens
from sql_lineage.text.redaction import names
from sql_lineage.text.redaction.names import is_secret_name
from sql_lineage.text.routines.header import language_of
from sql_lineage.text.tokens import NAME_KINDS, key_at, token_at, words


class Role(Enum):
    #: Blanked whatever it holds.
    SECRET = auto()
    #: A value in a row of data.
    ROW = auto()
    #: Lineage depends on it, so only a credential inside it is blanked.
    MEANINGFUL = auto()
    #: The body of a routine, in SQL or in another language.
    SQL = auto()
    OTHER_CODE = auto()


_LITERALS = (Kind.STRING, Kind.NUMBER)
_COMPARES = words("= := => < > ! ~ LIKE ILIKE IN DEFAULT TO")
_ENDS_OPERAND = words(
    """, ; AND OR FROM WHERE THEN WHEN ELSE END GROUP ORDER HAVING LIMIT UNION JOIN ON AS SET SELECT
    INSERT UPDATE DELETE EXEC EXECUTE DECLARE IF BEGIN PRINT RETURNING VALUES"""
)
_JSON_STEPS = words("-> ->> #> #>> [")
_BEFORE_PATH = words(
    "FROM JOIN TO INTO INFILE OUTFILE DUMPFILE LOCATION INPATH DIRECTORY BULK ATTACH"
)
_PATH_FUNCTIONS = ("READ_", "PARQUET_", "IDENTIFIER", "FILE", "TABLE", "DELTA_SCAN", "ICEBERG_SCAN")
_CONSTANT_WORDS = words("NULL TRUE FALSE DEFAULT ARRAY AS CURRENT_DATE CURRENT_TIMESTAMP SYSDATE")
#: Any argument of these may become the result.
_PASSING_FUNCTIONS = words("COALESCE IFNULL ISNULL NVL CONCAT IN")
#: The longest operand or type that is searched for a name or a literal.
_REACH = 12


class Context:
    """The roles of one statement's tokens. Those that it leaves out are judged by their form."""

    def __init__(self, tokens: Tokens, dialect: str) -> None:
        self._tokens = tokens
        self._dialect = dialect
        self._partner = _partners(tokens)
        self.roles: dict[int, Role] = {}
        self._secret_until = self._pivot_until = 0
        self._inserts = self._selects = False
        self._copies = any(token.key in ("COPY", "LOAD", "BULK") for token in tokens[:2])
        for index in range(len(tokens)):
            self._visit(index)

    @cached_property
    def _speaks_sql(self) -> bool:
        return language_of(self._tokens, 0) in (None, "sql", "plpgsql")

    def _visit(self, index: int) -> None:
        tokens = self._tokens
        token, before = tokens[index], key_at(tokens, index - 1)
        key, after = token.key, key_at(tokens, index + 1)
        if token.kind in _LITERALS and index < self._pivot_until:
            self.roles[index] = Role.MEANINGFUL
        elif token.kind is Kind.STRING:
            self._string(index)
        elif token.kind in NAME_KINDS:
            if is_secret_name(token.text):
                self._secret_name(index)
            elif names.is_personal_name(token.text):
                self._personal_name(index)
            if after == "(":
                self._call(index)
        self._selects |= key == "SELECT"
        if key in ("INSERT", "MERGE", "REPLACE", "UPSERT") and after != "(":
            self._inserts = True
        elif key in ("VALUES", "VALUE") and self._inserts and before not in ("=", ",", "("):
            self._rows(index)
        elif key == "SELECT" and self._inserts and before == ")":
            self._selected_into_secrets(index)
        elif key == "IDENTIFIED":
            self._identified(index)
        elif key in names.LOGIN_PROCEDURES:
            self._mark(index, self._first(index + 1, _ENDS_OPERAND - {","}))
        elif key in ("KEY", "REKEY", "HEXKEY", "KEY_ID") and (
            tokens[0].key in ("PRAGMA", "ATTACH") or key == "KEY_ID"
        ):
            self._secret_name(index)
        elif key in ("PIVOT", "UNPIVOT"):
            self._pivot(index)

    def _string(self, index: int) -> None:
        tokens = self._tokens
        before, after = key_at(tokens, index - 1), key_at(tokens, index + 1)
        function = key_at(tokens, index - 2) if before == "(" else ""
        if before in ("AS", "DO") and tokens[0].key in ("CREATE", "DO") and not self._selects:
            self.roles.setdefault(index, Role.SQL if self._speaks_sql else Role.OTHER_CODE)
        elif before == "AS" and self._selects:
            self.roles.setdefault(index, Role.MEANINGFUL)
        elif before in _BEFORE_PATH and key_at(tokens, index - 2) != "DISTINCT":
            # TO and FROM also stand before an address or the value of a setting.
            if before not in ("TO", "FROM") or self._dialect == "duckdb" or self._copies:
                self.roles.setdefault(index, Role.MEANINGFUL)
        elif before in _JSON_STEPS - {"["} or function.startswith(_PATH_FUNCTIONS):
            self.roles[index] = Role.MEANINGFUL
        if len(tokens[index].text) < 100 and is_secret_name(tokens[index].text):
            # A key of a JSON document or of a list of properties, and then its value.
            if after == ":":
                self._operand(index + 2)
            elif after != ",":
                self._secret_name(index)
        if index == 0 and self._dialect == "tsql":
            self.roles[index] = Role.SECRET  # OPENROWSET('provider', 'server';'user';'password'

    def _secret_name(self, index: int) -> None:
        tokens = self._tokens
        before = key_at(tokens, index - 1)
        if before == "AS":
            self._operand_before(index - 2)
        sign = index - 3 if before == "." else index - 1
        # In a select list, T-SQL's 'name' = column is an alias.
        if key_at(tokens, sign) == "=" and key_at(tokens, sign - 2) not in ("SELECT", ","):
            self._mark(sign - 1, sign)
        after = token_at(tokens, index + 1)
        if after.kind is Kind.STRING:
            may_be_alias = self._selects and self._dialect in ("mysql", "sqlite", "tsql")
            if not may_be_alias:
                self._mark(index + 1, index + 2)
            return
        value = index + 1 + (after.key == "=")
        if tokens[index].key == "PASSWORD" and token_at(tokens, value).kind in NAME_KINDS:
            is_account = any(token.key in ("USER", "ROLE") for token in tokens[1:4])
            if is_account and tokens[0].key in ("CREATE", "ALTER") and tokens[value].text[0] == '"':
                self.roles[value] = Role.SECRET
        # A type, a cast or the end of a call may stand between the name and its value.
        at = index + 1
        while at < min(index + _REACH, len(tokens)):
            key = tokens[at].key
            if key in _COMPARES or (key == "FROM" and key_at(tokens, at - 1) == "DISTINCT"):
                self._operand(at + 1)
                return
            if key in _ENDS_OPERAND and not (key == "AS" and tokens[index].key.startswith("@")):
                if key == "," and key_at(tokens, index - 2) in ("COALESCE", "IFNULL", "NVL"):
                    self._operand(at + 1)
                return
            at = self._after(at)

    def _operand(self, start: int) -> None:
        tokens, end = self._tokens, start
        if start < self._secret_until:
            return
        cases = 0
        while end < len(tokens) and tokens[end].key != ")":
            key = tokens[end].key
            if key in _ENDS_OPERAND and not cases:
                break
            cases += (key == "CASE") - (key == "END")
            # Options follow each other with no comma: PASSWORD = 'x' DEFAULT_ROLE = 'y'.
            follows_value = tokens[end - 1].kind in _LITERALS or tokens[end - 1].key == ")"
            if not cases and end > start and follows_value and key.isupper():
                break
            end = self._after(end)
        self._secret_until = end
        self._mark(start, end)

    def _operand_before(self, last: int) -> None:
        first = self._partner.get(last, last) if key_at(self._tokens, last) == ")" else last
        if last - first < _REACH:
            self._mark(first, last + 1)

    def _mark(self, start: int, end: int) -> None:
        """Marks the values in an expression, but not what shapes it or stands in a subquery."""
        tokens, index = self._tokens, max(start, 0)
        in_condition = False
        while index < min(end, len(tokens)):
            token, before = tokens[index], key_at(tokens, index - 1)
            in_condition = token.key == "WHEN" or (in_condition and token.key != "THEN")
            if token.key == "(" and key_at(tokens, index + 1) in ("SELECT", "WITH"):
                index = self._after(index) - 1
            elif token.key == "(" and index > start and self._shapes_a_column(index):
                index = self._after(index) - 1
            elif token.kind in _LITERALS and not in_condition and before not in _JSON_STEPS:
                value = token.text.strip("'\"")
                is_size = before == "(" and key_at(tokens, index - 2) != "IN"
                is_flag = token.kind is Kind.NUMBER and (len(value) < 3 or is_size)
                if not is_flag and not names.ALGORITHM.fullmatch(value[:60]) and "$." not in value:
                    self.roles.setdefault(index, Role.SECRET)
            elif token.text[0] == '"' and tokens[0].key == "PRAGMA":
                self.roles[index] = Role.SECRET
            index += 1

    def _shapes_a_column(self, opener: int) -> bool:
        """Whether it is a call such as `left(token, 100)`, whose literals are no values."""
        tokens = self._tokens
        function, first = tokens[opener - 1], token_at(tokens, opener + 1)
        if function.kind is not Kind.WORD or function.key in _PASSING_FUNCTIONS:
            return False
        is_column = first.kind in NAME_KINDS and key_at(tokens, opener + 2) not in ("=", "=>", "(")
        return is_column and not names.KEYED_FUNCTION.search(function.key)

    def _personal_name(self, index: int) -> None:
        tokens, at = self._tokens, index + 1
        while key_at(tokens, at) in _COMPARES or key_at(tokens, at) == "NOT":
            at += 1
        if at > index + 1 and key_at(tokens, index + 1) not in ("<", ">"):
            is_list = key_at(tokens, at - 1) == "IN" and key_at(tokens, at) == "("
            for start, _ in self._items(at) if is_list else [(at, at)]:
                token = token_at(tokens, start)
                if token.kind in _LITERALS and sum(map(str.isdigit, token.text)) > 3:
                    self.roles.setdefault(start, Role.SECRET)

    def _call(self, index: int) -> None:
        tokens, key = self._tokens, self._tokens[index].key
        end = self._after(index + 1)
        if index >= self._secret_until and names.KEYED_FUNCTION.search(key):
            self._secret_until = end
            self._mark(index + 2, end)
        elif key in names.PAIR_FUNCTIONS:
            for (name, _), value in pairwise(self._items(index + 1)):
                is_key = tokens[name].kind is Kind.STRING and name not in self.roles
                if is_key and is_secret_name(tokens[name].text) and value[1] - value[0] < _REACH:
                    self._mark(*value)
        elif self._dialect == "clickhouse" and key in names.CREDENTIALS_FROM:
            first = names.CREDENTIALS_FROM[key]
            items = list(self._items(index + 1))
            # A database engine takes no table, and remote() may have it in its second argument.
            first = min(first, len(items) - 1) if first == 3 and len(items) > 3 else first
            for start, _ in items[first : first + 2]:
                if names.FORMAT.fullmatch(tokens[start].text.strip("'")):
                    break
                self._mark(start, start + 1)

    def _identified(self, index: int) -> None:
        tokens = self._tokens
        for at in range(index + 1, min(index + _REACH, len(tokens))):
            token, before = tokens[at], tokens[at - 1].key
            is_clause = token.key in ("VALUES", "PASSWORD", "RANDOM") and at + 1 < len(tokens)
            if before in ("BY", "REPLACE") and not is_clause and token.kind is not Kind.SYMBOL:
                self.roles[at] = Role.SECRET
            elif token.kind in _LITERALS and before in ("AS", "VALUES", "PASSWORD", "("):
                self.roles[at] = Role.SECRET

    def _pivot(self, index: int) -> None:
        """Its values name the columns that it makes."""
        tokens = self._tokens
        if index < self._pivot_until:
            return
        if key_at(tokens, index + 1) == "(" and key_at(tokens, index + 2) != "SELECT":
            self._pivot_until = self._after(index + 1)
            return
        at = index + 1
        for _ in range(100):
            if key_at(tokens, at) == "IN":
                values = range(at + 1, min(self._after(at + 1), len(tokens)))
                self.roles.update(dict.fromkeys(values[:10_000], Role.MEANINGFUL))
            elif key_at(tokens, at) in (")", "USING", "WHERE") or at >= len(tokens):
                break
            at = self._after(at)

    def _rows(self, index: int) -> None:
        tokens = self._tokens
        secret = self._secret_columns(index)
        at = index + 1
        while True:
            at += key_at(tokens, at) == "ROW"
            if key_at(tokens, at) != "(" or at < self._secret_until:
                return
            for position, (start, end) in enumerate(self._items(at)):
                if self._is_constant(start, end):
                    self.roles.update(dict.fromkeys(self._values(start, end), Role.ROW))
                elif position in secret:
                    self._mark(start, end)
            at = self._after(at)
            at += key_at(tokens, at) == ","

    def _is_constant(self, start: int, end: int) -> bool:
        """An expression over a column or a variable is code rather than data."""
        tokens, in_type = self._tokens, False
        for index in range(start, end):
            token, after = tokens[index], token_at(tokens, index + 1)
            in_type = token.key in ("AS", "::") or (in_type and token.kind is Kind.WORD)
            if token.key == "SELECT" or token.key.startswith(_PATH_FUNCTIONS[:3]):
                return False
            if token.kind not in NAME_KINDS or in_type or token.key in _CONSTANT_WORDS:
                continue
            if end - start == 1 and token.text[0] == '"' and self._dialect == "sqlite":
                return True  # SQLite reads it as a string, since no column is in scope
            if after.key != "(" and after.kind is not Kind.STRING:
                return False
        return True

    def _values(self, start: int, end: int) -> Iterator[int]:
        tokens = self._tokens
        for index in range(start, end):
            is_size = key_at(tokens, index - 3) in ("AS", "::") and tokens[index - 1].key == "("
            if tokens[index].kind in (*_LITERALS, Kind.NAME) and not is_size:
                yield index

    def _secret_columns(self, index: int) -> set[int]:
        """The positions of secret names in the list of columns that ends before `index`."""
        opener = self._partner.get(index - 1)
        if opener is None or opener > index:
            return set()
        columns = enumerate(self._items(opener))
        return {at for at, (start, _) in columns if is_secret_name(self._tokens[start].text)}

    def _selected_into_secrets(self, index: int) -> None:
        if secret := self._secret_columns(index):
            for position, (start, end) in enumerate(self._items(index, "FROM")):
                if position in secret:
                    self._mark(start, end)
                if position == max(secret):
                    return

    def _items(self, opener: int, stop: str = ")") -> Iterator[tuple[int, int]]:
        """The bounds of each item in the list after `opener`."""
        tokens = self._tokens
        start = at = opener + 1
        while at < len(tokens) and tokens[at].key not in (")", stop):
            if tokens[at].key == ",":
                yield start, at
                start = at + 1
            at = self._after(at)
        if start < len(tokens):
            yield start, min(at, len(tokens))

    def _first(self, start: int, keys: frozenset[str]) -> int:
        near = range(start, min(start + 4 * _REACH, len(self._tokens)))
        return next((index for index in near if self._tokens[index].key in keys), near.stop)

    def _after(self, index: int) -> int:
        """The next index, past the whole group if one opens at `index`."""
        return max(self._partner.get(index, index), index) + 1


def _partners(tokens: Tokens) -> dict[int, int]:
    """Each parenthesis or bracket and its partner. One left open reaches to the end."""
    partner: dict[int, int] = {}
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.key in ("(", "["):
            opened.append(index)
            partner[index] = len(tokens) - 1
        elif token.key in (")", "]") and opened:
            partner[index] = opened.pop()
            partner[partner[index]] = index
    return partner
