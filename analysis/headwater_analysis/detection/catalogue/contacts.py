"""Email addresses and telephone numbers in text."""

import re
from collections.abc import Iterator
from functools import cache

from headwater_analysis.detection.catalogue.found import Certainty, Found

#: The endings of files that hold or describe data. None of them ends a domain that takes mail.
FILE_TYPES = (
    "csv|tsv|psv|txt|dat|jsonl?|ndjson|parquet|parq|avro|orc|xls[xm]?|ods|xml|html?|pdf|docx?|eml"
    "|sql|log|ya?ml|duckdb|sqlite3?|db|twbx?|gz|tgz|tar|bz2|zst|bak|png|jpe?g|gif|svg|webp|js|css"
    "|service|zip"
)
_DOMAIN_PART = rf"(?!(?i:{FILE_TYPES})(?![^\W_]|-))(?:[^\W_]|-){{1,63}}"
_EMAIL = re.compile(
    r"(?<![\w.%+-])(?:[\w.+-]|%(?!40)){1,100}+(?:@|%40)(?:[^\W_]|-){1,63}+(?:\.(?:[^\W_]|-){1,63}+)?"
    rf"(?:\.{_DOMAIN_PART}){{0,6}}\.(?={_DOMAIN_PART})"
    r"(?:(?i:xn--[a-z0-9-]{2,40}+)|[^\W\d_]{2,24}+)"
)
_BLANKED_USERS = "redacted|masked|removed|hidden|git"
_BLANKED_EMAIL = re.compile(rf"(?i)(?:.?x{{3,}}.?|{_BLANKED_USERS})@|\W*@")
#: OData's annotations name fields, as in `members@odata.count`.
_ANNOTATION = re.compile(r"(?i)@(?:odata\.|microsoft\.(?:dynamics|graph)\.)")
#: RE2 expressions: for an address as nearly all are written, and for what may make one no address.
PLAIN_EMAIL = (
    r"[A-Za-z0-9][\w.+-]{0,40}@[A-Za-z0-9-]{1,30}(?:\.[A-Za-z0-9-]{1,30}){0,2}\.[A-Za-z]{2,12}"
)
NO_PLAIN_EMAIL = (
    rf"(?i:xxx.?|{_BLANKED_USERS})@|{_ANNOTATION.pattern.replace('(?i)', '(?i:')})"
    rf"|@[\w.-]*\.(?i:{FILE_TYPES})(?:$|[^A-Za-z0-9-])"
)
_IN_AUTHORITY = re.compile(r"://[^\s\0/\"',]*$")

_PHONE_WORDS = (
    r"(tele|cell|mobile|home|work|day|office|business|contact)?phones?"
    r"|phone(no|num|number)|tel|telno|telefon\w*|telefoon\w*|mobile?|mobile(no|number)"
    r"|mob|cell|cellular|celular|movil|handy|fax|msisdn|whats ?app|landline"
)
PHONE_NAME = re.compile(
    rf"\b({_PHONE_WORDS}|contact (no|num|number)|caller( id)?|callback|ph (no|num))"
    r"( (no|nr|num|nbr|numbers?|e|raw|home|work|office|main|primary|secondary|alt|day|evening"
    r"|formatted|normali[sz]ed|clean|intl|national|value|txt|text))*$"
)
PHONE_LEAD = re.compile(
    rf"(?i)(?<![a-z])({_PHONE_WORDS}|ph|call(ed|back)?|ring|dial|text (me|us)|sms|reach(ed|able)?)"
    r"([ _-]?(me|us|him|her|them|back|at|on|to|no|nr|num|number|is|customer))*\W{1,5}$"
)
#: Digits in any layout that a telephone number may have.
DIALLED = re.compile(
    r"(?<![\w.+/*-])(?:\(?\+ ?|\()?[0-9](?:(?:\) ?-?| ?\(| - |[ ./-])?[0-9]){6,}+"
    r"(?![^\Wx]|[:@*][0-9])",
    re.ASCII,
)
#: The layouts that only telephone numbers have: North America's, and those with a trunk prefix.
NATIONAL_PHONE = re.compile(
    r"(?:1[ .-]?|001-)?(?:\([2-9]\d\d\) ?-?\d{3}[ .-]\d{4}|[2-9]\d\d([.-])\d{3}\1\d{4})"
    r"|\(0[1-9]\d{0,3}\) ?\d{3,4}[ -]?\d{3,4}|0[1-9]\d{1,3} \d{3,4} \d{3,4}|0[1-9]\d{3} \d{6}"
    r"|0[1-9]([ .])\d\d(?:\2\d\d){3}"
)
#: Dates, decimals, IP addresses, ZIP codes and social security numbers.
NO_PHONE = re.compile(
    r"(19|20)\d\d([./-])[01]?\d\2[0-3]?\d( \d+)?|[0-3]?\d([./-])[0-3]?\d\4(19|20)\d\d( \d+)?"
    r"|\+?\d+\.\d{1,2}|\+?\d{1,3}\.\d{4,8}|\d{1,3}(\.\d{1,3}){3}|\d{5}-\d{4}|\d{3}-\d\d-\d{4}"
)
_LAID_OUT = re.compile(
    rf"(?<![^\W_]|\+)(?<!\d[.:_-])(?:{NATIONAL_PHONE.pattern}|\+\d(?:[ .()-]{{0,2}}\d){{7,14}}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}|\(?0\d{2,4}\)? \d{3,4} ?\d{4})"
    r"(?![^\W_]|[.:-]\d)"
)
_NOT_DIGITS = re.compile(r"\D")


def emails(text: str) -> Iterator[Found]:
    """Find email addresses, also URL-encoded ones, but not the user in `scheme://user@host`."""
    for match in _EMAIL.finditer(text) if "@" in text or "%40" in text else ():
        start, end = match.span()
        before = text[max(start - 200, 0) : start]
        if _IN_AUTHORITY.search(before) or _ANNOTATION.search(match[0]):
            continue
        is_masked = before.endswith(("*", "•", "#")) or _BLANKED_EMAIL.match(match[0])
        # scp's `user@host:/path` is a place.
        if is_masked or text.startswith((":/", ":~", "@", "*"), end):
            yield Found(start, end, "EMAIL", Certainty.POSSIBLE)
        else:
            yield Found(
                start, end, "EMAIL", Certainty.SURE if "@" in match[0] else Certainty.LIKELY
            )


def phones(text: str) -> Iterator[Found]:
    """Find phone numbers by their layout, their country code or a word before them."""
    for match in _LAID_OUT.finditer(text):
        number = match[0]
        is_known = NATIONAL_PHONE.fullmatch(number) or (
            number[0] == "+" and is_international(number) and not NO_PHONE.fullmatch(number)
        )
        yield Found(*match.span(), "PHONE", Certainty.LIKELY if is_known else Certainty.POSSIBLE)
    for match in DIALLED.finditer(text):
        number, before = match[0], text[max(match.start() - 32, 0) : match.start()]
        is_dialled = len(digits_of(number)) <= 15 and not NO_PHONE.fullmatch(number)
        if is_dialled and is_introduced_phone(number, before):
            yield Found(*match.span(), "PHONE", Certainty.LIKELY)


def digits_of(number: str) -> str:
    return _NOT_DIGITS.sub("", number)


def is_introduced_phone(number: str, before: str) -> bool:
    """Whether a word such as "tel" or "call" stands right before the number."""
    return (len(number) >= 9 or "-" in number) and PHONE_LEAD.search(before) is not None


def is_international(number: str) -> bool:
    """Whether it starts with a country's code, and is as long as that country's numbers are."""
    digits = digits_of(number.replace("(0)", ""))
    return len(digits) >= 9 and any(
        len(digits) - size in national_lengths(digits[:size]) for size in (1, 2, 3)
    )


@cache
def national_lengths(country_code: str) -> frozenset[int]:
    import phonenumbers

    region = phonenumbers.region_code_for_country_code(int(country_code))
    metadata = phonenumbers.PhoneMetadata.metadata_for_region(region)
    if country_code.startswith("0") or metadata is None:
        return frozenset()
    kinds = (metadata.fixed_line, metadata.mobile, metadata.toll_free)
    return frozenset(length for kind in kinds if kind for length in kind.possible_length)
