"""Labelling a file, a folder or a table whose own name holds a sensitive value."""

import re
from collections import Counter
from collections.abc import Iterator

from headwater_analysis.detection.pseudonyms import Pseudonyms, labels_in
from headwater_graph.model.profiles import WHOLE_ASSET, ColumnProfile, Finding
from headwater_graph.model.records import AssetRecord, ProfileRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, Evidence

_LONG_NUMBER = re.compile(r"\d{12}")
_DIGITS = re.compile(r"\d")
#: This many names of one form, most of them no card's, show that the rest pass by chance.
_ENOUGH_TO_REFUTE = 8


class NamedValues:
    """Collects a scan's real names, since only all of them together show a chance match."""

    def __init__(self, pseudonyms: Pseudonyms) -> None:
        self._pseudonyms = pseudonyms
        self._labels: dict[Urn, tuple[list[str], tuple[str, ...]]] = {}
        #: By the form of a name with a long number, how many have it, and how many hold a card.
        self._alike = Counter[str]()
        self._cards = Counter[str]()

    def add(self, asset: AssetRecord) -> None:
        if labels := self.labels_of(asset):
            self._labels[asset.urn] = labels, own_names(asset)
        for name in filter(_LONG_NUMBER.search, own_names(asset)):
            self._alike[_form(name)] += 1
            self._cards[_form(name)] += "CARD_NUMBER" in labels

    def labels_of(self, asset: AssetRecord) -> list[str]:
        """List the labels of the values in an asset's name, even those that may be chance."""
        stored = self._pseudonyms.urn(asset.urn)
        names = (stored.name, *stored.segments[-len(own_names(asset)) : -1])
        return list(dict.fromkeys(label for name in names for label in labels_in(name)))

    def profiles(self) -> Iterator[ProfileRecord]:
        for urn, (labels, names) in self._labels.items():
            numbered = list(filter(_LONG_NUMBER.search, names))
            is_chance = bool(numbered) and all(map(self._is_chance, numbered))
            meant = [label for label in labels if label != "CARD_NUMBER" or not is_chance]
            if findings := tuple(Finding(label, Evidence.NAME) for label in meant):
                yield name_profile(urn, findings)

    def _is_chance(self, name: str) -> bool:
        alike, cards = self._alike[_form(name)], self._cards[_form(name)]
        return alike >= _ENOUGH_TO_REFUTE and 2 * cards < alike


def name_profile(urn: Urn, findings: tuple[Finding, ...] = ()) -> ProfileRecord:
    return ProfileRecord(urn, (ColumnProfile(WHOLE_ASSET, findings=findings),))


def own_names(asset: AssetRecord) -> tuple[str, ...]:
    """Return an asset's name, after those of its folders in an archive, which are no assets."""
    if asset.kind is AssetKind.FILE and asset.parent and asset.urn.within(asset.parent):
        return (*asset.urn.segments[len(asset.parent.segments) : -1], asset.urn.name)
    return (asset.urn.name,)


def _form(name: str) -> str:
    return _DIGITS.sub("0", name)
