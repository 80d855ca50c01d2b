"""Profiles a column from its name and its values."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b

from headwater_analysis.detection.by_name import NAME_RULES
from headwater_analysis.detection.column import Column
from headwater_analysis.detection.examination import Examination, Rules
from headwater_analysis.detection.examiners import ColumnExaminer, TextExaminer
from headwater_analysis.detection.finders.all import BY_VALUE, FINDERS
from headwater_analysis.detection.names import parse_name
from headwater_analysis.detection.patterns import CompiledPattern
from headwater_analysis.detection.texts import to_text
from headwater_analysis.detection.verdicts import findings_of, suggests_anything
from headwater_graph.model.profiles import ColumnProfile, Finding, LabelPattern
from headwater_graph.model.vocabulary import Evidence

BUILT_IN_LABELS: tuple[str, ...] = tuple(finder.label for finder in FINDERS)


@lru_cache(maxsize=8)
def _rules(patterns: tuple[LabelPattern, ...]) -> Rules:
    return Rules(FINDERS, [CompiledPattern(pattern) for pattern in patterns])


class Detector:
    def __init__(self, key: bytes, patterns: Sequence[LabelPattern] = ()) -> None:
        """`key` keeps fingerprints from being tested against guessed values."""
        self._key = key if len(key) <= blake2b.MAX_KEY_SIZE else blake2b(key).digest()
        self._rules = _rules(tuple(patterns))

    def column(self, column_name: str, table_name: str = "") -> ColumnExaminer:
        """Begin to examine a column whose values come in batches."""
        return ColumnExaminer(self._rules, self._key, parse_name(column_name, table_name))

    def text(self) -> TextExaminer:
        """Begin to examine a text that has no columns."""
        return TextExaminer(self._rules)

    def profile(
        self,
        column_name: str,
        values: Sequence[object] | None,
        *,
        table_name: str = "",
        data_type: str | None = None,
    ) -> ColumnProfile:
        """Label and fingerprint a column. `values` is None if it was not sampled."""
        if values is None:
            return ColumnProfile(
                column_name, findings=self.by_name(column_name, table_name, data_type)
            )
        examiner = self.column(column_name, table_name)
        examiner.add(values)
        return examiner.profile(data_type)

    def by_name(
        self, column_name: str, table_name: str, data_type: str | None
    ) -> tuple[Finding, ...]:
        """Label a column by its name alone, for when its values cannot be read."""
        own = self._rules.name_patterns
        if not suggests_anything(column_name) and not any(p.applies_to(column_name) for p in own):
            return ()
        unseen = Examination(self._rules, parse_name(column_name, table_name), str)
        return findings_of(unseen, self._rules, data_type)

    def count(self, label: str, column_name: str, values: Sequence[object]) -> Finding:
        """Count one label in these values, which are judged together as a sample's are."""
        found = (each for each in self.profile(column_name, values).findings if each.label == label)
        return next(found, Finding(label, Evidence.NAME, _fitting(label, values)))


def _fitting(label: str, values: Sequence[object]) -> int:
    """A label by name may come through lineage, to a column whose own name says nothing."""
    forms = [rule.value for rule in NAME_RULES if rule.label == label]
    texts = filter(None, map(to_text, values)) if forms else ()
    return sum(any(form.fullmatch(text) for form in forms) for text in texts)


def holds_sensitive_value(text: str) -> bool:
    """Whether one text, such as a header cell, holds something that values alone can prove."""
    column = Column(parse_name(""), (text,))
    cued = _rules(()).cued(column) if column.texts else ()
    return any(finder in BY_VALUE and finder.is_in(column) for finder in cued)
