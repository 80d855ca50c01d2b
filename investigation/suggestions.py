"""The scanned assets that a placeholder may be, and the aliases that would say so."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from rapidfuzz import fuzz

from graph_schema.aliases import AliasRule
from graph_schema.assets import Asset
from graph_schema.store import asset_reads
from graph_schema.store.snapshot import Snapshot
from graph_schema.urn import Urn
from investigation.columns import columns_of, is_positional

MOST_SUGGESTIONS = 5
_LEAST_SCORE = 0.6
#: A date or a counter, or a variable or wildcard that stands for one.
_VARYING = re.compile(r"\d{4,}(?:[-_.T]?\d{2,})*|\$?\{+[^{}]*\}+|%\w(?:[-_]?%\w)*|[:$]\w+|\*+")


class BindingScope(StrEnum):
    SINGLE = "SINGLE"
    PREFIX = "PREFIX"
    PATTERN = "PATTERN"


@dataclass(frozen=True, slots=True)
class Suggestion:
    asset: Asset
    #: From 0 to 1. It only ranks: no suggestion is ever applied by itself.
    score: float
    reason: str
    bindings: Sequence[tuple[BindingScope, AliasRule]]


def suggestions(snapshot: Snapshot, placeholder: Asset) -> list[Suggestion]:
    urn = placeholder.urn
    if placeholder.scanned or urn.column is not None or not urn.segments:
        return []
    named = {(c.urn.column or "").lower() for c in columns_of(snapshot, [placeholder])[placeholder]}
    stem = _VARYING.sub("*", urn.name.lower())
    words = sorted(re.findall(r"[^\W_]{3,}", stem.partition(".")[0]), key=len)[-3:]
    candidates = {
        found.table
        for found in asset_reads.containing_any(snapshot, words or [urn.name.lower()], each=2000)
    }
    for column in sorted(named)[:5]:
        candidates.update(found.table for found in asset_reads.with_suffix(snapshot, column)[:500])
    assets = asset_reads.load(snapshot, candidates).values()
    scored = [
        _scored(urn, named, each)
        for each in assets
        if each.scanned and each.shown and each.shown.columns
    ]
    ranked = sorted(scored, key=lambda each: (-each.score, str(each.asset.urn)))
    return [each for each in ranked[:MOST_SUGGESTIONS] if each.score >= _LEAST_SCORE]


def _scored(urn: Urn, named: set[str], candidate: Asset) -> Suggestion:
    other = candidate.urn
    stems = [_VARYING.sub("*", each.name.lower()) for each in (urn, other)]
    likeness = fuzz.ratio(*stems) / 100
    same_name = urn.name.lower() == other.name.lower()
    reasons = ["the same name" if same_name else "a similar name"] if likeness > 0.7 else []
    score = likeness * (1 if same_name else 0.95)
    theirs = {name.lower() for name in candidate.shown.columns} if candidate.shown else set()
    if named and not all(map(is_positional, theirs)):
        shared = len(named & theirs)
        # One column in common says little, and a handful a lot.
        weight = min(0.2 + 0.1 * len(named), 0.6)
        score = (1 - weight) * score + weight * shared / len(named)
        reasons.append(f"{shared} of the {len(named)} columns that SQL names")
    reason = f"It has {', and '.join(reasons) or 'a name that is a little alike'}."
    return Suggestion(candidate, round(score, 3), reason, list(_bindings(urn, other, stems)))


def _bindings(urn: Urn, other: Urn, stems: list[str]) -> Iterator[tuple[BindingScope, AliasRule]]:
    yield BindingScope.SINGLE, AliasRule(urn, other)
    mine, theirs = urn, other
    while mine.segments and theirs.segments and mine.name == theirs.name:
        mine, theirs = (replace(each, segments=each.segments[:-1]) for each in (mine, theirs))
    if mine != urn and not theirs.within(mine):
        yield BindingScope.PREFIX, AliasRule(mine, theirs)
    if stems[0] == stems[1] and "*" in stems[0]:
        pattern = replace(urn, segments=(*urn.segments[:-1], _VARYING.sub("*", urn.name)))
        yield BindingScope.PATTERN, AliasRule(pattern, other, pattern=True)
