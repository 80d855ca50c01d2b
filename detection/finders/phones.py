"""Telephone numbers. Bare digits count only where a name or a word says what they are."""

import re
from functools import cache

from detection.column import Column, Hit
from detection.finders.base import Finder
from detection.masking import mask

_NUMBER = re.compile(
    r"(?<![\w.+/*-])(?:\(?\+ ?|\()?[0-9](?:(?:\) ?-?| ?\(| - |[ ./-])?[0-9]){6,}+"
    r"(?![^\Wx]|[:@*][0-9])",
    re.ASCII,
)
_NORTH_AMERICAN = re.compile(
    r"(?:1[ .-]?|001-)?(?:\([2-9]\d\d\) ?-?\d{3}[ .-]\d{4}|[2-9]\d\d([.-])\d{3}\1\d{4})"
)
_WITH_NO_AREA_CODE = re.compile(r"[01]\d\d([.-])\d{3}\1\d{4}")
_WITH_TRUNK_PREFIX = re.compile(
    r"\(0[1-9]\d{0,3}\) ?\d{3,4}[ -]?\d{3,4}|0[1-9]\d{1,3} \d{3,4} \d{3,4}|0[1-9]\d{3} \d{6}"
    r"|0[1-9]([ .])\d\d(\1\d\d){3}"
)
_SOMETHING_ELSE = re.compile(
    r"(19|20)\d\d([./-])[01]?\d\2[0-3]?\d( \d+)?|[0-3]?\d([./-])[0-3]?\d\4(19|20)\d\d( \d+)?"
    r"|\+?\d+\.\d{1,2}|\+?\d{1,3}\.\d{4,8}|\d{1,3}(\.\d{1,3}){3}|\d{5}-\d{4}|\d{3}-\d\d-\d{4}"
)
_WORDS = (
    r"(tele|cell|mobile|home|work|day|office|business|contact)?phones?"
    r"|phone(no|num|number)|tel|telno|telefon\w*|telefoon\w*|mobile?|mobile(no|number)"
    r"|mob|cell|cellular|celular|movil|handy|fax|msisdn|whats ?app|landline"
)
_NAME = re.compile(
    rf"\b({_WORDS}|contact (no|num|number)|caller( id)?|callback|ph (no|num))"
    r"( (no|nr|num|nbr|numbers?|e|raw|home|work|office|main|primary|secondary|alt|day|evening"
    r"|formatted|normali[sz]ed|clean|intl|national|value|txt|text))*$"
)
_LEAD = re.compile(
    rf"(?i)(?<![a-z])({_WORDS}|ph|call(ed|back)?|ring|dial|text (me|us)|sms|reach(ed|able)?)"
    r"([ _-]?(me|us|him|her|them|back|at|on|to|no|nr|num|number|is|customer))*\W{1,5}$"
)
_MEASURE = re.compile(r"\b(amount|balance|delta|change|diff|total|price|lat|lon|lng|offset)\b")
#: Where whole values are negative, a plus is a sign too.
_NEGATIVE = re.compile(r"-(?<![^\0]-)[0-9]+(?![^\0])")
_NOT_DIGITS = re.compile(r"\D")
_SHAPES = (b"00000", b"0 000", b"0-000", b"0.000", b"00 00 00", b"00.00.00", b"00-00-00")


class Phones(Finder):
    label = "PHONE"
    unmistakable_name = re.compile(
        r"^(?!.*\b(by|via|opt|notify|verified|not)\b)"
        r".*\b((tele|cell|mobile|home|work)?phone( ?(no|nr|num|number))?"
        r"|(mobile|cell|fax|tel) (no|num|number)|msisdn)$"
    )

    def find(self, column: Column) -> list[Hit]:
        stated, shaped, _ = _candidates(column)
        return sorted(stated + shaped)

    def judge(self, column: Column) -> list[Hit]:
        stated, shaped, alike = _candidates(column)
        # Among many signed numbers or codes, some have a telephone number's form by chance.
        hits = stated + (shaped if len(shaped) >= 6 * alike else [])
        if column.name.says(_NAME) and len(hits) < 0.3 * sum(map(_has_digit, column.texts)):
            return []
        return sorted(hits)

    def example(self, text: str) -> str:
        return mask(text, keep_last=2)


def _candidates(column: Column) -> tuple[list[Hit], list[Hit], int]:
    """Those said to be numbers to call, those with the form, and how many only nearly have it."""
    stated: list[Hit] = []
    shaped: list[Hit] = []
    alike = 0
    named = column.name.says(_NAME)
    if not named and not _may_hold_one(column):
        return stated, shaped, alike
    if not named:
        alike = len(_NEGATIVE.findall(column.text))
    for hit in column.search(_NUMBER):
        digits = _NOT_DIGITS.sub("", hit.text)
        if len(digits) > 15 or len(set(digits)) == 1:
            continue
        if _SOMETHING_ELSE.fullmatch(hit.text) and not (named and hit.text[5:6] == "-"):
            continue
        if named or _is_introduced(column, hit):
            stated.append(hit)
        elif "+" in hit.text:
            if _is_international(hit.text, digits) and not column.name.says(_MEASURE):
                shaped.append(hit)
            else:
                alike += 1
        elif _NORTH_AMERICAN.fullmatch(hit.text) or _WITH_TRUNK_PREFIX.fullmatch(hit.text):
            if "(" in hit.text or not column.is_called_otherwise(hit):
                shaped.append(hit)
        elif _WITH_NO_AREA_CODE.fullmatch(hit.text):
            alike += 2
        elif column.is_whole(hit) and len(digits) in (10, 11) and hit.text.count(" ") >= 2:
            alike += hit.text[0] != "0"
    return stated, shaped, alike


def _may_hold_one(column: Column) -> bool:
    if column.has_shape(b"+0", b"+ 0", b"0)", b"000-000-0000", b"000.000.0000", b"000 000"):
        return column.has_shape(*_SHAPES)
    if column.has_shape(b"00 00 00 00", b"00.00.00.00"):
        return True
    cues = ("ph", "tel", "mob", "cell", "fax", "call", "ring", "dial", "text", "sms", "reach")
    return column.has_shape(*_SHAPES) and any(cue in column.lower for cue in cues)


def _is_introduced(column: Column, hit: Hit) -> bool:
    if len(hit.text) < 9 and "-" not in hit.text:
        return False
    return _LEAD.search(column.before(hit, 32)) is not None


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_international(text: str, digits: str) -> bool:
    if "(0)" in text:
        digits = _NOT_DIGITS.sub("", text.replace("(0)", ""))
    return len(digits) >= 9 and any(
        len(digits) - size in _national_lengths(digits[:size]) for size in (1, 2, 3)
    )


@cache
def _national_lengths(country_code: str) -> frozenset[int]:
    import phonenumbers

    region = phonenumbers.region_code_for_country_code(int(country_code))
    metadata = phonenumbers.PhoneMetadata.metadata_for_region(region)
    if country_code.startswith("0") or metadata is None:
        return frozenset()
    kinds = (metadata.fixed_line, metadata.mobile, metadata.toll_free)
    return frozenset(length for kind in kinds if kind for length in kind.possible_length)
