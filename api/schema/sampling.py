"""How closely a column was looked at."""

from datetime import datetime

import strawberry

from api.reader import Reader
from graph_schema.assets import Asset


@strawberry.type
class Sampling:
    sampled: bool
    rows_examined: int = 0
    sampled_at: datetime | None = None
    reason: str | None = strawberry.field(default=None, description="Why it was not sampled.")


async def load_sampling(reader: Reader, column: Asset) -> Sampling:
    own, of_table = await reader.profiles.load_many([column.urn, column.urn.table])
    if own and own.rows is not None:
        at = await reader.last_read(own.source_id, reader.snapshot.seen[own.source_id], own.unit_id)
        return Sampling(sampled=True, rows_examined=own.rows, sampled_at=at)
    if of_table and of_table.not_sampled:
        return Sampling(sampled=False, reason=of_table.not_sampled)
    if column.live_sources:
        return Sampling(sampled=False, reason="The last sample of its table did not include it.")
    return Sampling(sampled=False, reason="No source that can read its values has been scanned.")
