"""Cases and manual edges."""

from datetime import datetime

import strawberry

from api.context import Info, IsAnalyst
from api.reader import off_loop
from api.schema.graph import Asset, Relationship, to_assets, to_relationships
from api.schema.paging import Counted, id_after, page
from graph_schema.store import cases
from graph_schema.vocabulary import Direction, LineageKind, RelationshipClass
from investigation.cases import add_to_case, case_graph, create_case
from investigation.drawing import DrawRequest, draw, erase


@strawberry.type
class RelationshipGroup:
    relationship_class: RelationshipClass = strawberry.field(name="class")
    relationships: list[Relationship]


@strawberry.type(description="The case's assets, and every relationship between two of them.")
class CaseGraph:
    assets: list[Asset]
    groups: list[RelationshipGroup]


@strawberry.type
class Case:
    id: strawberry.ID
    title: str
    author: str
    created_at: datetime

    @classmethod
    def of(cls, case: cases.Case) -> "Case":
        identity = strawberry.ID(case.id)
        return cls(id=identity, title=case.title, author=case.author, created_at=case.created_at)

    @strawberry.field
    async def graph(self, info: Info) -> CaseGraph:
        reader = info.context.reader
        graph = await off_loop(case_graph, reader.snapshot, self.id)
        reader.known |= {asset.urn: asset for asset in graph.assets}
        groups = [
            RelationshipGroup(
                relationship_class=each, relationships=to_relationships(info, reader, edges)
            )
            for each, edges in graph.groups.items()
        ]
        return CaseGraph(assets=to_assets(info, reader, graph.assets), groups=groups)


@strawberry.type
class CaseConnection(Counted):
    nodes: list[Case]


@strawberry.input(description="An end is a known asset's name, or any URN.")
class DrawRelationshipInput:
    case_id: strawberry.ID | None = strawberry.UNSET
    start: str = strawberry.field(name="from")
    end: str = strawberry.field(name="to")
    relationship_class: RelationshipClass = strawberry.field(name="class")
    kind: LineageKind | None = strawberry.UNSET
    note: str | None = strawberry.UNSET


@strawberry.type
class CaseQueries:
    @strawberry.field
    async def case(self, info: Info, id: strawberry.ID) -> Case | None:
        case = await off_loop(cases.get, info.context.database, id)
        return Case.of(case) if case else None

    @strawberry.field(description="Newest first.")
    async def cases(self, info: Info, first: int = 50, after: str | None = None) -> CaseConnection:
        database, limit = info.context.database, info.context.page_size(first) + 1
        found = await off_loop(cases.newest, database, id_after(after), limit)
        shown, page_info = page(found, first, lambda case: [case.id])
        return CaseConnection(
            nodes=[Case.of(case) for case in shown],
            page_info=page_info,
            count=lambda: off_loop(cases.count, database),
        )


@strawberry.type
class CaseMutations:
    @strawberry.mutation(permission_classes=[IsAnalyst])
    async def create_case(self, info: Info, title: str) -> Case:
        context = info.context
        return Case.of(await off_loop(create_case, context.database, title, context.token.name))

    @strawberry.mutation(
        permission_classes=[IsAnalyst],
        description="Adds the asset, and its whole trace in the direction given.",
    )
    async def add_to_case(
        self,
        info: Info,
        case_id: strawberry.ID,
        name: str,
        with_lineage: Direction | None = strawberry.UNSET,
    ) -> Case:
        snapshot, author = info.context.reader.snapshot, info.context.token.name
        return Case.of(
            await off_loop(add_to_case, snapshot, case_id, name, with_lineage or None, author)
        )

    @strawberry.mutation(
        permission_classes=[IsAnalyst], description="With a case, both ends are added to it."
    )
    async def draw_relationship(self, info: Info, input: DrawRelationshipInput) -> Relationship:
        context = info.context
        request = DrawRequest(
            input.start,
            input.end,
            input.relationship_class,
            input.kind or None,
            input.note or None,
            input.case_id or None,
        )
        edge = await off_loop(draw, context.reader.snapshot, request, context.token.name)
        return Relationship(edge=edge, reader=context.after_write())

    @strawberry.mutation(permission_classes=[IsAnalyst], description="Manual edges only.")
    async def remove_relationship(self, info: Info, id: strawberry.ID) -> bool:
        await off_loop(erase, info.context.database, id)
        info.context.after_write()
        return True
