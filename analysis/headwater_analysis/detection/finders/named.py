"""Labels that only a name can suggest: a column's, or a key's inside JSON, XML or a form."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from headwater_analysis.detection.by_name import LEAST_FITTING, NameRule
from headwater_analysis.detection.catalogue import is_mask
from headwater_analysis.detection.column import Column, Hit
from headwater_analysis.detection.cues import EVERY_ROW, Cue
from headwater_analysis.detection.finders.base import ALIKE, FOUND, Finder, Plain
from headwater_analysis.detection.layouts import BLANKS
from headwater_analysis.detection.names import QUALIFIERS, Name, parse_name, words_of
from headwater_analysis.detection.paths import keys_at
from headwater_analysis.detection.re2_syntax import BEYOND_ASCII, among_words, conditions
from headwater_analysis.detection.tally import Mark, Tally
from headwater_graph.model.vocabulary import Evidence

_KEYED = re.compile(
    r"""(?x)
      ["'](?P<json>[^\W\d][\w .-]{0,60}+)\\?["']\s*+:\s*+
        (?:\\?"([^"\0\\]{1,400}+)|'([^'\0]{1,400}+)|(\d++))
    | <(?:\w+:)?(?P<xml>[^\W\d][\w.-]{0,60}+)(?:\s[^<>\0]{0,200}+)?>\s*+([^<\0]{1,400}+)</
    | (?<![\w.-])(?P<setting>[^\W\d][\w.-]{0,60}+)\]?(?:=|:\ ?)["']?(\d[\d./-]{1,18}+)(?![\w:])
    """
)
#: What stands between a key's last word and its value, in each of those forms.
_AFTER_KEY = (
    rf"""(?i:[\d_ .-]|p?c|{QUALIFIERS})*"""
    r"""(?:\\?["']\s*:\s*[\\"'\d]|(?:\s[^<>]*)?>\s*[^<\s]|\]?[=:] ?["']?\d)"""
)
_AFTER_PARENT = r"""\d*(?:"\s*:\s*[{\[]|[\s>])"""
#: A form's caption or a schema's type, as in `"first_name": "string"`.
_DESCRIPTION = re.compile(r"\b(name|address|street|str(ing)?|text|varchar|object|required)\b")
#: Finding a key's parent reads the document from its start.
_FURTHEST_PARENT = 10_000


class Named(Finder):
    evidence = Evidence.NAME

    def __init__(self, label: str, rules: Sequence[NameRule]) -> None:
        self.label = label
        self._rules = rules
        self.rule_for = lru_cache(maxsize=1024)(self._rule_for)

    def sightings(self, column: Column) -> Iterator[tuple[Hit, Mark]]:
        if rule := self.rule_for(column.name):
            for hit in column.whole_values():
                if hit.text.lower() not in BLANKS:
                    yield hit, FOUND if rule.value.fullmatch(hit.text) else ALIKE
            return
        for match in _KEYED.finditer(column.text):
            key, value = match["json"] or match["xml"] or match["setting"], match.lastindex or 0
            rule = self.rule_for(parse_name(key)) or self._rule_under_parent(column, key, match)
            text = match[value].strip()
            if rule and text.lower() not in BLANKS and not is_mask(text):
                fits = rule.value.fullmatch(text) and not _describes(text)
                yield column.hit_at(*match.span(value)), FOUND if fits else ALIKE

    def cues(self, name: Name) -> Sequence[Cue]:
        if self.rule_for(name):
            return (EVERY_ROW,)
        return [
            (among_words(rule.name) + _AFTER_KEY, among_words(rule.table) + _AFTER_PARENT)
            if rule.table
            else (among_words(rule.name) + _AFTER_KEY,)
            for rule in self._rules
        ]

    def accepted(self, tally: Tally) -> Collection[Mark]:
        fit = tally.rows_with(FOUND) >= LEAST_FITTING * tally.rows_with(FOUND, ALIKE)
        return self.marks if fit else ()

    def plain(self, name: Name, *, whole: bool) -> Plain | None:
        if not (rule := self.rule_for(name)):
            return None
        wanted, unwanted = conditions(rule.value)
        blank = f"(?i:^(?:{'|'.join(map(re.escape, sorted(BLANKS)))})$)"
        return Plain(wanted, ("|".join((*unwanted, blank, BEYOND_ASCII)),))

    def example(self, text: str) -> None:
        return None

    def _rule_for(self, name: Name) -> NameRule | None:
        return next((rule for rule in self._rules if rule.suggested_by(name, None)), None)

    def _rule_under_parent(self, column: Column, key: str, at: re.Match[str]) -> NameRule | None:
        """As a table says whose `name` a column holds, so does the object around a key."""
        if not any(rule.table and rule.name.search(words_of(key)) for rule in self._rules):
            return None
        whole = column.value_at(column.hit_at(*at.span()).row)
        position = at.start(at.lastindex or 0) - whole.start
        found = keys_at(whole.text, [position]) if position < _FURTHEST_PARENT else None
        return self.rule_for(parse_name(key, found[0][-2])) if found and found[0][1:] else None


def _describes(text: str) -> bool:
    return not any(map(str.isdigit, text)) and _DESCRIPTION.search(words_of(text)) is not None
