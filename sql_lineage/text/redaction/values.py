"""Credentials and personal values that their form alone gives away."""

import re
from collections.abc import Callable, Iterator

Span = tuple[int, int]

#: It has no quote, space or digit, so it fits wherever a value stood, and is no value itself.
BLANK = "redacted"

_CARD = re.compile(
    r"(?<![\d_])(?<!\d\.)"
    r"(?:\d{13,19}|\d{4}([ .-])\d{4,6}\1\d{4,5}(?:\1\d{1,4}(?:\1\d{3})?)?)(?![\d_])"
)
_CARD_PREFIX = re.compile(r"[3-6]|2[2-7]\d{14}$")
_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]{1,100}+@(?:[\w-]{1,63}+\.){1,8}[^\W\d_]{2,24}\b")
_SSN = re.compile(r"(?<![\w-])\d{3}([- ])\d{2}\1\d{4}(?![\w-])")
_IBAN = re.compile(r"\b[A-Z]{2}\d{2}(?:[A-Z\d]{11,30}|(?: [A-Z\d]{4}){2,7}(?: [A-Z\d]{1,3})?)\b")
_PHONE = re.compile(
    r"(?<![\w+.:-])(?:\+\d(?:[ .()-]{0,2}\d){7,14}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
    r"|\(?0\d{2,4}\)? \d{3,4} ?\d{4}|0\d{4} \d{6})(?!\w|[.:-]\d)"
)
_TOKEN = re.compile(
    r"\b(?:(?:AKIA|ASIA)[A-Z\d]{16}\b|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}"
    r"|xox[abprs]-[\w-]{10,}|[sr]k_(?:live|test)_\w{10,}|sk-[\w-]{24,}|AIza[\w-]{35}"
    r"|dapi[a-f\d]{32}|(?<!-)eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*)"
    r"|(?<=Bearer )[\w.~+/=-]{12,}|(?<=Basic )[A-Za-z\d+/]{16,}=*"
    r"|\$(?:2[aby]|argon2id?)\$[\w$./+=,]{20,}|SCRAM-SHA-256\$[\w$:+/=]+"
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----((?:[^-'\"*]|-(?!-))++)")
_URL = re.compile(r"""(?<![\w+.-])([a-zA-Z][\w+.-]{0,30}+)://([^\s'"`]*+)""")
_USER_INFO = re.compile(r"([^/?#]*)@|([^/?#:@]*:(?!\d+(?:/|$))[^@]*)@")
_SIGNED = re.compile(
    r"(?i)[?&](?:sig|signature|key|code|[\w-]{0,30}(?:-signature|-credential|token|accesskeyid))="
)
_ORACLE_LOGIN = re.compile(r"(?i)(?<=:thin:)\w+/([^\s@'\"]+)(?=@)")

_COMMAND_LINE = re.compile(
    r"\b(?:bcp|sqlcmd|osql|mysql|mysqldump|curl|wget)\b[^\n]{0,300}?\s"
    r"""(?:-P ?|-p(?=\S)|--password[ =]|(?:-u|--user) [^\s:]{1,100}:)"?([^\s'"]++)"""
)
#: A folder of a partitioned table looks like a setting.
_PARTITION = re.compile(r"/\w{1,100}+=")

_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|SharedAccessSignature"
    r"|(?:api|access|account|secret|private|master|symmetric|encryption)[_. -]?key(?:[_.]?id)?)"
)
_VALUE = r"""(?:'([^'\n]*+)|"([^"\n]*+)|\{([^{}\n]*+)|([^\s;,&'"(){}*\\]++))"""
_SETTING = re.compile(rf"""(?i){_SECRET_NAME}["']?[ \t]*+(?::=|=>|[=:])[ \t]*+{_VALUE}""")
_PHRASE = re.compile(
    rf"""(?i)\b(?:{_SECRET_NAME}[ \t]++(?=['"])|password[ \t]+(?:is|was)[ \t]++(?=\S{{0,40}}\d)"""
    rf"|identified[ \t]+by[ \t]++(?=['\"]|\S{{0,40}}[\d;])|(?-i:IDENTIFIED BY )){_VALUE}"
)
_MASK = re.compile(r"[\s*xX#•_%?.-]*+|\W{1,3}")
_NO_VALUE = re.compile(r"%[sLI]|[$:@?]\w*|(?i:an?|the|see|is|null|none|true|false|values|password)")
#: Most literals are words and dates, and have none of what the patterns need.
_MAY_HOLD = re.compile(
    r"""[@=:$'"]|\d[\d ().-]{7}|[\w-]{16}|[A-Z]{2}\d\d |[\w.~+/=-]{12}|KEY-| -| BY """
)


def is_card_number(digits: str) -> bool:
    """Timestamps and other long numbers pass Luhn's check one time in ten, but begin otherwise."""
    if not (13 <= len(digits) <= 19 and digits.isascii() and digits.isdigit()):
        return False
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    total = doubled + sum(map(int, digits[-1::-2]))
    return total % 10 == 0 and bool(_CARD_PREFIX.match(digits))


def is_mask(value: str) -> bool:
    """Such as '****' or 'XXX-XX-': it hides nothing, and tells what an expression does."""
    return bool(_MASK.fullmatch(value)) or value.strip("<>[]").lower() == BLANK


def credential_spans(text: str) -> Iterator[Span]:
    if not _MAY_HOLD.search(text):
        return
    for match in _TOKEN.finditer(text):
        yield match.span()
    plain = _PARTITION.sub(lambda folder: "/" * len(folder[0]), text)
    for pattern in (_PRIVATE_KEY, _ORACLE_LOGIN, _COMMAND_LINE, _SETTING, _PHRASE):
        for match in pattern.finditer(plain if pattern is _SETTING else text):
            group = match.lastindex or 0
            if not is_mask(match[group]) and not _NO_VALUE.fullmatch(match[group]):
                yield match.span(group)
    for url in _URL.finditer(text):
        start, rest = url.start(2), url[2]
        if user := _USER_INFO.match(rest):
            name, colon, _ = user[0].partition(":")
            if colon:
                yield start, start + len(name)
                yield start + len(name) + 1, start + user.end() - 1
            elif url[1].lower().endswith(("http", "https")):
                # On the web it may be a token. Elsewhere it is a name, such as Azure's container.
                yield start, start + user.end() - 1
        if "?" in rest and _SIGNED.search(rest):
            yield start + rest.index("?") + 1, start + len(rest.rstrip(";,)"))


def personal_spans(text: str) -> Iterator[Span]:
    if not _MAY_HOLD.search(text):
        return
    # A URL's own parts are a path, or credentials.
    text = _URL.sub(lambda url: _without_path(url[0]), text) if "://" in text else text
    for pattern, confirms in _PERSONAL:
        for match in pattern.finditer(text):
            if confirms(match[0]):
                yield match.span()


def _without_path(url: str) -> str:
    path, mark, query = url.partition("?")
    return "/" * len(path) + mark + query


def _is_card(found: str) -> bool:
    digits = re.sub(r"\D", "", found)
    # Three digits after sixteen may be the card's code rather than more of its number.
    return is_card_number(digits) or (len(found) > 20 and is_card_number(digits[:16]))


def _is_iban(found: str) -> bool:
    code = found.replace(" ", "")
    return int("".join(str(int(char, 36)) for char in code[4:] + code[:4])) % 97 == 1


_PERSONAL: tuple[tuple[re.Pattern[str], Callable[[str], bool]], ...] = (
    (_CARD, _is_card),
    (_IBAN, _is_iban),
    (_EMAIL, bool),
    (_SSN, bool),
    (_PHONE, bool),
)
