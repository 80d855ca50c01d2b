"""Keys, tokens and passwords."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from headwater_analysis.detection.catalogue import Certainty, find_secrets
from headwater_analysis.detection.catalogue.commands import command_cues
from headwater_analysis.detection.catalogue.secrets import (
    may_be_secret,
    no_secret_forms,
    sure_secret_cues,
)
from headwater_analysis.detection.column import Column, Hit
from headwater_analysis.detection.cues import EVERY_ROW, Cue
from headwater_analysis.detection.finders.base import ALIKE, FOUND, Finder, Plain
from headwater_analysis.detection.names import Name
from headwater_analysis.detection.re2_syntax import BEYOND_ASCII
from headwater_analysis.detection.tally import Mark, Tally

_NAME = re.compile(
    r"\b(pass ?(word|wd|phrase|code)|pwd|pw|passwort|contrasena|senha|mot de passe|secret"
    r"|(api|secret|private|access|signing|encryption) ?key"
    r"|(access|refresh|auth|api|bearer|session|oauth|reset|bot|security) ?token)"
    r"( ?(hash|hashed|digest|enc|encrypted|plain|plaintext|text|value|md|sha))?s?$"
)
_TABLE = re.compile(r"\b(api|access|o?auth|refresh|reset) (key|token)s?$|\bsessions?$")
_QUESTION = re.compile(
    r"^(is|has|needs?|must|requires?|use|show|num|force)\b|\b(change|forgot|masked|redacted)\b"
)
_BY_NAME = "by name"


class Secrets(Finder):
    label = "SECRET"
    unmistakable_name = re.compile(
        r"^(?!.*\b(change|forgot|reset|requires?|needs?)\b)"
        r".*\b(pass ?(word|wd|phrase)|(api|secret|private) ?key|secret access key"
        r"|(client|api|app|webhook|totp) secret|(access|refresh|auth|api|bearer) ?token)$"
    )

    marks = (FOUND, _BY_NAME)

    def sightings(self, column: Column) -> Iterator[tuple[Hit, Mark]]:
        for each in find_secrets(column.text):
            if each.certainty is Certainty.SURE:
                yield column.hit_at(each.start, each.end), FOUND
        for hit in column.whole_values() if _is_named(column.name) else ():
            yield hit, _BY_NAME if may_be_secret(hit.text) else ALIKE

    def cues(self, name: Name) -> Sequence[Cue]:
        return (EVERY_ROW,) if _is_named(name) else _cues()

    def accepted(self, tally: Tally) -> Collection[Mark]:
        return self.marks if tally.rows_with(_BY_NAME) >= tally.rows_with(ALIKE) else (FOUND,)

    def plain(self, name: Name, *, whole: bool) -> Plain | None:
        return Plain((), (f"{no_secret_forms()}|{BEYOND_ASCII}",)) if _is_named(name) else None

    def example(self, text: str) -> str:
        return "********"


@cache
def _cues() -> list[Cue]:
    return [*((cue,) for cue in sure_secret_cues()), *command_cues()]


def _is_named(name: Name) -> bool:
    held_by_table = name.words in ("token", "key") and _TABLE.search(name.table_words)
    return bool(held_by_table) or (name.has(_NAME) and not name.has(_QUESTION))
