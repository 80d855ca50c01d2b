"""Email addresses."""

import re
from collections.abc import Iterator, Sequence

from headwater_analysis.detection.catalogue import Certainty
from headwater_analysis.detection.catalogue.contacts import NO_PLAIN_EMAIL, PLAIN_EMAIL, emails
from headwater_analysis.detection.column import Column, Hit
from headwater_analysis.detection.cues import Cue
from headwater_analysis.detection.finders.base import FOUND, Finder, Plain
from headwater_analysis.detection.names import Name
from headwater_analysis.detection.tally import Mark

_MESSAGE_ID = re.compile(r"\b(message|msg|content) ?id$|\bin reply to$")
#: Not in a URL's authority, where a user stands before a host.
_BEFORE = r"""(?:^|[\s"',]|[^:/]/)(?:[^\s/]*[=<>(\[:;|])?"""
_AFTER = r"""(?:\.?(?:$|\s)|["',;<>)\]&|])"""


class Emails(Finder):
    label = "EMAIL"
    character = "@"
    unmistakable_name = re.compile(
        r"^(?!.*\b(by|via|opt|notify|receive|wants?|sent|verified|confirm\w*|accepts?|not)\b)"
        r".*\be ?mail( ?addr(ess)?)?$"
    )

    def sightings(self, column: Column) -> Iterator[tuple[Hit, Mark]]:
        for each in () if column.name.has(_MESSAGE_ID) else emails(column.text):
            if each.certainty is Certainty.SURE:
                yield column.hit_at(each.start, each.end), FOUND

    def cues(self, name: Name) -> Sequence[Cue]:
        return () if name.has(_MESSAGE_ID) else [(r"[^\s\"'(,]@[^\s@.]+\.[^\s@]",)]

    def plain(self, name: Name, *, whole: bool) -> Plain:
        form = f"^{PLAIN_EMAIL}$" if whole else f"{_BEFORE}{PLAIN_EMAIL}{_AFTER}"
        return Plain((form,), (NO_PLAIN_EMAIL,))

    def example(self, text: str) -> str:
        ending = text.rpartition(".")[2].lower()
        return f"***@***.{ending if len(ending) <= 3 else '***'}"
