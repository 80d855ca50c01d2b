"""Labelling a file, a folder or a table whose own name holds a sensitive value."""

import re
from collections import Counter
from collections.abc import Iterator

from headwater_analysis.detection.pseudonyms import Pseudonyms, labels_in
from headwater_graph.model.profiles import WHOLE_ASSET, ColumnProfile, Finding
from headwater_graph.model.records import AssetRecord, ProfileRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Evidence

_LONG_NUMBER = re.compile(r"\d{12}")
_DIGITS = re.compile(r"\d")
#: This many names of one form, most of them no card's, show that the rest pass by chance.
_ENOUGH_TO_REFUTE = 8


class NamedValues:
    """Collects a scan's real names, since only all of them together show a chance match."""

    def __init__(self, pseudonyms: Pseudonyms) -> None:
        self._pseudonyms = pseudonyms
        self._labels: dict[Urn, list[str]] = {}
        #: By the form of a name with a long number, how many have it, and how many hold a card.
        self._alike = Counter[str]()
        self._cards = Counter[str]()

    def add(self, asset: AssetRecord) -> None:
        stored = self._pseudonyms.urn(asset.urn)
        if labels := labels_in(stored.name):
            self._labels[asset.urn] = labels
        if _LONG_NUMBER.search(asset.urn.name):
            self._alike[_form(asset.urn)] += 1
            if "CARD_NUMBER" in self._labels.get(asset.urn, ()):
                self._cards[_form(asset.urn)] += 1

    def profiles(self) -> Iterator[ProfileRecord]:
        for urn, labels in self._labels.items():
            alike, cards = self._alike[_form(urn)], self._cards[_form(urn)]
            is_chance = alike >= _ENOUGH_TO_REFUTE and 2 * cards < alike
            meant = [label for label in labels if label != "CARD_NUMBER" or not is_chance]
            if findings := tuple(Finding(label, Evidence.NAME) for label in meant):
                yield ProfileRecord(urn, (ColumnProfile(WHOLE_ASSET, findings=findings),))


def _form(urn: Urn) -> str:
    return _DIGITS.sub("0", urn.name)
