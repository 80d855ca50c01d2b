"""A column's findings: what its values showed, and what its name adds."""

import re
from collections.abc import Iterator
from functools import lru_cache

from headwater_analysis.detection.by_name import NAME_RULES
from headwater_analysis.detection.examination import Examination, Rules
from headwater_analysis.detection.finders.all import FINDERS
from headwater_analysis.detection.finders.base import ALIKE, FOUND
from headwater_analysis.detection.finders.named import Named
from headwater_analysis.detection.names import parse_name
from headwater_graph.model.profiles import Finding
from headwater_graph.model.vocabulary import Evidence

_HOLDS_NO_VALUE = re.compile(r"(?i)bool|bit\b|date|time|interval|tinyint|smallint")


@lru_cache(maxsize=10_000)
def suggests_anything(column_name: str) -> bool:
    """Few names do, and a large catalog has the same ones over and over."""
    names = (*(f.unmistakable_name for f in FINDERS), *(rule.name for rule in NAME_RULES))
    return any(map(parse_name(column_name).suggests, names))


def findings_of(seen: Examination, rules: Rules, data_type: str | None) -> tuple[Finding, ...]:
    """Judge a column by its values and by its name."""
    findings = {}
    for finder, finding in seen.findings():
        is_by_name = isinstance(finder, Named) and finding.evidence is Evidence.NAME
        rule = finder.rule_for(seen.name) if isinstance(finder, Named) and is_by_name else None
        if not rule or rule.suggested_by(seen.name, data_type):
            findings[finding.label] = finding
    for finding in _by_name_alone(seen, rules, data_type):
        findings.setdefault(finding.label, finding)
    return tuple(findings.values())


def _by_name_alone(seen: Examination, rules: Rules, data_type: str | None) -> Iterator[Finding]:
    name = seen.name
    may_hold_unseen = not seen.filled and not _HOLDS_NO_VALUE.match(data_type or "")
    for finder in FINDERS if suggests_anything(name.written) else ():
        if isinstance(finder, Named):
            rule = finder.rule_for(name)
            is_suggested = rule is not None and rule.suggested_by(name, data_type)
            if is_suggested and not seen.tally(finder).rows_with(FOUND, ALIKE):
                yield Finding(finder.label, Evidence.NAME)
        elif may_hold_unseen and name.suggests(finder.unmistakable_name):
            yield Finding(finder.label, Evidence.NAME)
    for pattern in rules.name_patterns:
        if name.written and pattern.applies_to(name.written):
            yield Finding(pattern.label, Evidence.NAME, seen.filled)
