"""Masking and row policies, under which a column can look clean when it is not."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from headwater_connectors.kit.relational.samples import CountedSample
from headwater_graph.model.records import AssetRecord

#: The last parts of a table's name, and the column that is masked, or None where rows are filtered.
Policy = tuple[Sequence[str], str | None]

_FILTERED = "A row policy may hide rows from this account."
_MASKED = "A masking policy may hide its values from this account."


@dataclass(frozen=True, slots=True)
class ObscuredSample(CountedSample):
    """A sample under a policy. A covered column with no finding counts as not sampled."""

    #: By column: why this account may not see its real values.
    reasons: Mapping[str, str]


class Policies:
    def __init__(self, policies: Iterable[Policy] = ()) -> None:
        self._on: dict[tuple[str, ...], set[str | None]] = defaultdict(set)
        for table, column in policies:
            self._on[tuple(map(str.lower, table))].add(column and column.lower())

    def reasons(self, table: AssetRecord, columns: Iterable[str]) -> dict[str, str]:
        """Say, for each of these columns that a policy covers, why its values may be hidden."""
        name = tuple(map(str.lower, table.urn.segments))
        covered = self._on.get(name[-3:]) or self._on.get(name[-2:], set())
        if None in covered:
            return dict.fromkeys(columns, _FILTERED)
        return {column: _MASKED for column in columns if column.lower() in covered}
