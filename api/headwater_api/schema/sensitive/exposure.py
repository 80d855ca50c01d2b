"""Where a label's data went, and leads to copies that no lineage explains."""

from datetime import datetime

import strawberry

from headwater_api.concurrency.threads import off_loop
from headwater_api.graphql.context import Info, analyst_mutation
from headwater_api.graphql.reader import Reader
from headwater_api.schema.assets.graph import Asset, Relationship, load_asset
from headwater_api.schema.assets.search import reader_at
from headwater_api.schema.lineage.manual_edges import drawn
from headwater_api.schema.lineage.trace import Gap
from headwater_api.schema.sensitive.coverage import Coverage
from headwater_api.schema.sensitive.labels import Label, Ruling
from headwater_investigation.sensitive import exposure, leads
from headwater_investigation.sensitive.detectors import known_label


@strawberry.type
class UnscannedSystem:
    urn: strawberry.ID
    placeholders: list[Asset]


@strawberry.type
class Exposure:
    places: list[Label] = strawberry.field(
        description="Every column that holds it: clear ones first, then recoverable, then masked."
    )
    unscanned_systems: list[UnscannedSystem] = strawberry.field(
        description="Those that it flows into, or may."
    )
    gaps: list[Gap] = strawberry.field(description="Where it may go on, unseen.")
    dismissals: list[Ruling] = strawberry.field(
        description="Where an analyst has said that it is not. One with a `lapse` has ended."
    )
    coverage: Coverage = strawberry.field(
        description="How much of the estate was examined. It may also lie in what was not."
    )


@strawberry.type(description="Two columns whose values overlap, and that no lineage joins.")
class Lead:
    asset: Asset
    other: Asset
    overlap: float = strawberry.field(
        description="The estimated share of the smaller sample's values that the other has too."
    )


def _exposure(info: Info, reader: Reader, found: exposure.Exposure) -> Exposure:
    reader.known |= found.assets
    counted = info.context.counted
    return Exposure(
        places=[Label(label=place, reader=reader) for place in counted(found.places)],
        unscanned_systems=[
            UnscannedSystem(
                urn=strawberry.ID(str(system)),
                placeholders=[load_asset(reader, urn) for urn in urns],
            )
            for system, urns in found.unscanned.items()
        ],
        gaps=[Gap(gap=gap, reader=reader) for gap in counted(found.gaps)],
        dismissals=[Ruling.of(reader, ruling) for ruling in counted(found.dismissals)],
        coverage=Coverage(within=None, reader=reader),
    )


@strawberry.type
class ExposureQueries:
    @strawberry.field(description="Without a label, that of all labels.")
    async def exposure(
        self, info: Info, label: str | None = None, as_of: datetime | None = None
    ) -> Exposure:
        reader = await reader_at(info, as_of)
        name = None if label is None else await off_loop(known_label, reader.snapshot, label)
        return _exposure(info, reader, await off_loop(exposure.exposure, reader.snapshot, name))

    @strawberry.field(
        description="Likely undeclared copies of a column, or of a table's or a file's columns. "
        "Without a name, of every column in which a scan found a label. With `caseId`, that case's "
        "tentative edges count too."
    )
    async def leads(
        self, info: Info, name: str | None = None, case_id: strawberry.ID | None = None
    ) -> list[Lead]:
        reader = await reader_at(info, None, case_id)
        return [
            Lead(
                asset=load_asset(reader, lead.column),
                other=load_asset(reader, lead.other),
                overlap=lead.overlap,
            )
            for lead in info.context.counted(await off_loop(leads.leads_of, reader.snapshot, name))
        ]


@strawberry.type
class LeadMutations:
    @analyst_mutation(
        "Draws a manual edge. The values cannot tell which way the copy went: say so."
    )
    async def accept_lead(
        self, info: Info, original: str, copy: str, case_id: strawberry.ID | None = None
    ) -> Relationship:
        edge = await off_loop(leads.accept, info.snapshot, original, copy, case_id, info.user)
        return drawn(info, edge)
