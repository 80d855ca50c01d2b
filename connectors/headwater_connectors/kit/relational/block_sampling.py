"""Sampling on an engine that can read a share of a table's blocks."""

from abc import abstractmethod
from collections.abc import Sequence

from headwater_connectors.kit.relational.dbapi import DbApiSession
from headwater_connectors.kit.relational.positions import newest_share, sample_positions
from headwater_connectors.kit.relational.sampling import Rows
from headwater_graph.model.records import AssetRecord

#: A block's rows are alike, so this many are read for each that is kept.
_OVERSAMPLING = 20


class BlockSamplingSession(DbApiSession):
    count = "COUNT(*)"

    @abstractmethod
    def blocks(self, percent: str) -> str:
        """Write the clause after a table's name that samples the same blocks each time."""

    def spread_rows(self, table: AssetRecord, values: Sequence[str], rows: int) -> Rows:
        source, wanted = self.source(table), _OVERSAMPLING * rows
        total = self.count_rows(table)
        found: Rows = []
        if total > wanted:
            percent = min(max(100 * wanted / total, 0.000001), 99.999999)
            share = f"{source} {self.blocks(f'{percent:.6f}')}"
            found = self.fetch(self.first_rows(values, share, 2 * wanted))
        # With few blocks, the draw can miss them all.
        if len(found) < rows:
            found = self.fetch(self.first_rows(values, source, wanted))
        return [found[place] for place in sample_positions(len(found), rows, newest_share(rows))]
