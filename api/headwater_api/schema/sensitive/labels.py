"""Labels, and what people say about them."""

from datetime import datetime

import strawberry

from headwater_api.concurrency.threads import off_loop
from headwater_api.graphql.context import Info, admin_mutation, analyst_mutation
from headwater_api.graphql.reader import Reader
from headwater_api.schema.assets.graph import Asset, Relationship, load_asset, to_relationships
from headwater_api.schema.copying import copied
from headwater_api.schema.extending import field_of
from headwater_api.schema.sources import Job, submit
from headwater_graph.model import assets
from headwater_graph.model.vocabulary import Concealment, Evidence, LabelOrigin, Visibility
from headwater_graph.store.curation import labels
from headwater_graph.store.jobs import JobKind
from headwater_investigation.sensitive import detectors, propagation
from headwater_investigation.sensitive.labels import current_rulings, label_name, rule_on


@strawberry.type(description="What a scan or a full count found in the column itself.")
class Detection:
    evidence: Evidence
    matches: int
    match_rate: float | None = strawberry.field(
        description="Among the examined rows that have a value; null where there were none."
    )
    example: str | None = strawberry.field(description="Masked.")
    values_examined: int = strawberry.field(description="The examined rows that have a value.")
    counted: bool = strawberry.field(description="A full count found it, and no sample did.")
    paths: list[str] = strawberry.field(
        description="Where the matches lie inside JSON or XML; empty unless it is known of all."
    )
    places: list[str] = strawberry.field(
        description="Where the first few matches are, such as `row 17`, `line 4` or `page 3`."
    )


@strawberry.type
class FullCount:
    rows: int
    matches: int
    counted_at: datetime


@strawberry.type(description="An analyst's word that a column holds a label, or does not.")
class Ruling:
    asset: Asset
    label: str
    holds: bool
    note: str | None
    author: str
    created_at: datetime
    lapse: str | None = strawberry.field(
        description="Why a dismissal no longer applies; null while it does."
    )

    @classmethod
    def of(cls, reader: Reader, ruling: labels.Ruling) -> "Ruling":
        return copied(cls, ruling, asset=load_asset(reader, ruling.urn), created_at=ruling.at)


@strawberry.type
class Label:
    label: strawberry.Private[propagation.Label]
    reader: strawberry.Private[Reader]

    @strawberry.field(description="CARD_NUMBER, IBAN, US_SSN, EMAIL, PHONE, SECRET or another.")
    def name(self) -> str:
        return self.label.name

    @strawberry.field
    def origin(self) -> LabelOrigin:
        return self.label.origin

    @strawberry.field(description="The column that holds it, or the file that does as a whole.")
    def asset(self) -> Asset:
        return load_asset(self.reader, self.label.urn)

    @strawberry.field(description="Whether the value can be read here.")
    def visibility(self) -> Visibility:
        return self.label.visibility

    @strawberry.field(description="Every way here hides the value, if only by a recoverable hash.")
    def masked(self) -> bool:
        return self.label.masked

    @strawberry.field(description="How it is hidden, if it is masked.")
    def masks(self) -> list[Concealment]:
        return self.label.masks

    @strawberry.field(description="Masked by an unkeyed hash that trying every value undoes.")
    def recoverable(self) -> bool:
        return self.label.visibility is Visibility.RECOVERABLE

    @strawberry.field(description="Why it is clear although a mask lies on its way.")
    def mask_doubt(self) -> str | None:
        return self.label.mask_doubt

    @strawberry.field(description="Lineage says that it is masked, and it was found all the same.")
    def contradicts_mask(self) -> bool:
        return self.label.contradicts_mask

    @strawberry.field(description="For an inherited label: the hops from where it was found.")
    def path(self, info: Info) -> list[Relationship]:
        return to_relationships(info, self.reader, self.label.path)

    @strawberry.field
    def detection(self) -> Detection | None:
        found = self.label.detection
        if found is None:
            return None
        return Detection(
            evidence=found.finding.evidence,
            matches=found.finding.matches,
            match_rate=found.finding.matches / found.filled if found.filled else None,
            example=found.finding.example,
            values_examined=found.filled,
            counted=found.counted,
            paths=list(found.finding.paths or ()),
            places=list(found.finding.places or ()),
        )

    @strawberry.field(description="The last result of `countMatches`.")
    async def full_count(self) -> FullCount | None:
        count = await self.reader.full_counts.load((self.label.urn, self.label.name))
        return (
            FullCount(rows=count.rows, matches=count.finding.matches, counted_at=count.at)
            if count
            else None
        )

    @strawberry.field
    def ruling(self) -> Ruling | None:
        return Ruling.of(self.reader, self.label.ruling) if self.label.ruling else None


@field_of(
    Asset,
    "labels",
    "A table or a file has its columns' labels, each at its least hidden. An empty "
    "list means clean only as far as `sampling` goes.",
)
async def _labels(root: Asset, info: Info) -> list[Label]:
    return info.context.counted(await load_labels(root.reader, root.asset))


async def load_labels(reader: Reader, asset: assets.Asset) -> list[Label]:
    columns = [] if asset.urn.column else await reader.columns.load(asset)
    found = await reader.labels.load_many([asset.urn, *(column.urn for column in columns)])
    least_hidden: dict[str, propagation.Label] = {}
    every = (label for by_name in found for label in by_name.values())
    for label in sorted(every, key=lambda label: (label.name, label.visibility.rank)):
        least_hidden.setdefault(label.name, label)
    return [Label(label=label, reader=reader) for label in least_hidden.values()]


@strawberry.type(description="A label of one's own. With both expressions, both must match.")
class LabelPattern:
    label: str
    values: str | None
    column_name: str | None


@strawberry.type
class LabelQueries:
    @strawberry.field(description="Built in, from a pattern, or declared.")
    async def label_names(self, info: Info) -> list[str]:
        return sorted(await off_loop(detectors.label_names, info.snapshot))

    @strawberry.field
    async def label_patterns(self, info: Info) -> list[LabelPattern]:
        return [copied(LabelPattern, p) for p in await off_loop(labels.patterns, info.database)]

    @strawberry.field(description="The labels that analysts have declared or dismissed.")
    async def rulings(self, info: Info) -> list[Ruling]:
        found = await off_loop(current_rulings, info.snapshot)
        return [Ruling.of(info.reader, ruling) for ruling in info.context.counted(found)]


@strawberry.type
class LabelMutations:
    @analyst_mutation("It survives every rescan.")
    async def declare_label(
        self, info: Info, name: str, label: str, note: str | None = None
    ) -> Asset:
        return await _rule(info, name, label, True, note)

    @analyst_mutation(
        "The column neither holds the label nor passes it on, until what feeds it changes."
    )
    async def dismiss_label(
        self, info: Info, name: str, label: str, note: str | None = None
    ) -> Asset:
        return await _rule(info, name, label, False, note)

    @analyst_mutation("Takes either of those back.")
    async def reset_label(self, info: Info, name: str, label: str) -> Asset:
        return await _rule(info, name, label, None, None)

    @analyst_mutation("Reads every row of a column, in a view too. What it finds is a label.")
    async def count_matches(self, info: Info, name: str, label: str) -> Job:
        source_id, arguments = await off_loop(detectors.count_request, info.snapshot, name, label)
        return await submit(info, JobKind.COUNT, source_id, arguments=arguments)

    @admin_mutation("Each is a regular expression. It applies from each source's next scan.")
    async def set_label_pattern(
        self, info: Info, label: str, values: str | None = None, column_name: str | None = None
    ) -> LabelPattern:
        pattern = await off_loop(detectors.set_pattern, info.database, label, values, column_name)
        return copied(LabelPattern, pattern)

    @admin_mutation()
    async def remove_label_pattern(self, info: Info, label: str) -> bool:
        await off_loop(labels.remove_pattern, info.database, label_name(label))
        return True


async def _rule(info: Info, name: str, label: str, holds: bool | None, note: str | None) -> Asset:
    urn = await off_loop(rule_on, info.snapshot, name, label, holds, note, info.user)
    return Asset(asset=await info.reader.assets.load(urn), reader=info.reader)
