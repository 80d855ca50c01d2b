"""IP addresses, told from version numbers by name, by context and by the size of their parts."""

import re
import socket
from collections.abc import Collection, Iterator, Sequence

from headwater_analysis.detection.column import Column, Hit
from headwater_analysis.detection.cues import Cue
from headwater_analysis.detection.finders.base import ALIKE, FOUND, Finder, Plain
from headwater_analysis.detection.names import Name
from headwater_analysis.detection.re2_syntax import loosened
from headwater_analysis.detection.tally import Mark, Tally

_V4 = re.compile(r"(?<![\w.])[0-9]{1,5}(?:\.[0-9]{1,5}){3}(?!\w|\.\w)", re.ASCII)
_V6 = re.compile(r"(?<![\w:.])(?:[0-9a-fA-F]{0,4}+:){2,7}[0-9a-fA-F]{0,4}+(?![\w:]|\.[0-9])")
_UNMISTAKABLE_V6 = re.compile(r"(?i)([23]\w{3}|f[cd]\w\w|fe[89ab]\w|ff0\w):.{3}|(\w*:){5}")
_NAME = re.compile(
    r"\b(ips?|ipv|ipaddr\w*|(client|remote|src|dst|user)ip|inet|addr|address|host|remote|peer|gateway)\b"
)
_VERSION_WORDS = (
    r"versions?|ver|v|build|release|rev|revision|firmware|fw|sdk|semver|oid|section|chapter|clause"
    r"|outline|wbs|netmask|mask|patch|driver|assembly"
)
_VERSION_NAME = re.compile(rf"\b({_VERSION_WORDS})( (no|num|number|code|name|string))?$")
_VERSION_WORD = re.compile(
    rf"(?i)(?<![a-z])({_VERSION_WORDS}|(up|down)(grad|dat)ed? to|[a-z]*version)\W{{1,4}}$"
)
_VERSION_LEAD = re.compile(rf"{_VERSION_WORD.pattern}|[a-z][/-]$|==$")
_ADDRESS_LEAD = re.compile(r"(?i)(ip|addr|address|host|client|peer)\W{1,4}$|://$")
_STATED, _LIKE_A_VERSION = "stated", "like a version"

#: Not after a product's name, as in `Chrome/120.0.0.0`.
_V4_CUE = r"(?:^|[^\w./-]|(?:^|[^A-Za-z])[/-])\d{1,5}(?:\.\d{1,5}){3}(?:$|\W)"
#: An address has eight parts, or leaves some out. A time does neither.
_V6_CUE = r"(?i:(?:^|[^\w:.])(?:::[0-9a-f]|(?:[0-9a-f]{1,4}:)+:|(?:[0-9a-f]{1,4}:){7}))"
VERSION_CUE = rf"{loosened(_VERSION_WORD)}\d+\.\d+\.\d+\.\d"
_PART = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_PLAIN_V4 = rf"(?:25[0-4]|2[0-4]\d|1\d\d|[1-9]\d?)(?:\.{_PART}){{3}}"
_PLAIN_V6 = r"2[0-9a-f]{3}(?:(?::[0-9a-f]{1,4}){7}|(?::[0-9a-f]{1,4}){1,3}:(?::[0-9a-f]{1,4}){1,3})"


class IpAddresses(Finder):
    label = "IP_ADDRESS"
    unmistakable_name = re.compile(
        r"\b(ip ?(v )?addr(ess)?|remote addr)$|^ipv?$"
        r"|\b(client|remote|source|src|dest|dst|user|login|signup|sign in|last|visitor) ip$"
    )

    marks = (FOUND, _STATED, _LIKE_A_VERSION)

    def sightings(self, column: Column) -> Iterator[tuple[Hit, Mark]]:
        is_named = column.name.has(_NAME)
        for hit in _dotted(column):
            if not _is_v4(hit.text):
                yield hit, ALIKE
                continue
            yield hit, FOUND if _is_unlike_a_version(hit.text) else _LIKE_A_VERSION
            if is_named or _ADDRESS_LEAD.search(column.before(hit, 16)):
                yield hit, _STATED
        yield from ((hit, _STATED) for hit in _v6(column))

    def cues(self, name: Name) -> Sequence[Cue]:
        return [(_V6_CUE,)] if _is_version(name) else [(_V6_CUE,), (_V4_CUE,)]

    def accepted(self, tally: Tally) -> Collection[Mark]:
        """A version's first two parts are small, and its later ones often pass 255."""
        distinct, valid = tally.distinct(), tally.rows_with(FOUND, _LIKE_A_VERSION)
        are_addresses = valid >= 0.8 * tally.rows_with(FOUND, _LIKE_A_VERSION, ALIKE) and (
            distinct[FOUND] >= 0.6 * (distinct[FOUND] + distinct[_LIKE_A_VERSION])
        )
        are_stated = tally.rows_with(_STATED) >= 0.9 * tally.rows_with(*self.marks)
        return self.marks if are_addresses or are_stated or tally.name.has(_NAME) else (_STATED,)

    def plain(self, name: Name, *, whole: bool) -> Plain | None:
        if _is_version(name):
            return None
        if whole:
            return Plain((f"^(?:{_PLAIN_V4}|{_PLAIN_V6})$",))
        v4 = rf"(?:^|[^\w./=-]|[^=]=|://){_PLAIN_V4}(?:$|[^\w.])"
        v6 = rf"""(?:^|[\s"=,\[]){_PLAIN_V6}(?:$|[\s",\]])"""
        return Plain((f"{v4}|{v6}",), (VERSION_CUE,))

    def example(self, text: str) -> str:
        return "****:****::****" if ":" in text else "***.***.***.***"


def _is_version(name: Name) -> bool:
    return name.has(_VERSION_NAME) and not re.search(r"\bip\b", name.words)


def _dotted(column: Column) -> list[Hit]:
    if _is_version(column.name):
        return []
    hits = column.search(_V4)
    return [h for h in hits if column.is_whole(h) or not _VERSION_LEAD.search(column.before(h, 20))]


def _is_v4(text: str) -> bool:
    return not text.startswith(("0.", "255.")) and _parses(socket.AF_INET, text)


def _is_unlike_a_version(text: str) -> bool:
    first, second, third, _ = map(int, text.split("."))
    return first == 10 or second > 30 or (first > 30 and (second, third) != (0, 0)) or first == 127


def _v6(column: Column) -> list[Hit]:
    if "::" not in column.text and column.text.count(":") < 7:
        return []
    named = column.name.has(_NAME)
    return [
        hit
        for hit in column.search(_V6)
        if (named or _UNMISTAKABLE_V6.match(hit.text))
        # Code names things so, as in `Feed::add`.
        and any(map(str.isdigit, hit.text))
        and _parses(socket.AF_INET6, hit.text)
        # Eight pairs are a hardware address.
        and not (len(hit.text) == 23 and hit.text[2::3] == ":" * 7)
    ]


def _parses(family: int, text: str) -> bool:
    try:
        socket.inet_pton(family, text)
    except OSError:
        return False
    return True
