"""Manual edges."""

import strawberry

from api.context import Info, IsAnalyst, given_fields
from api.schema.graph import Relationship
from api.threads import off_loop
from graph_schema.errors import InvalidInput
from graph_schema.store.edge_reads import StoredEdge
from graph_schema.vocabulary import LineageKind, RelationshipClass
from investigation.drawing import DrawRequest, draw, edit, erase


@strawberry.input(description="An end is a known asset's name, or any URN.")
class DrawRelationshipInput:
    case_id: strawberry.ID | None = strawberry.UNSET
    start: str = strawberry.field(name="from")
    end: str = strawberry.field(name="to")
    relationship_class: RelationshipClass = strawberry.field(name="class")
    kind: LineageKind | None = strawberry.UNSET
    note: str | None = strawberry.UNSET
    tentative: bool | None = strawberry.field(
        default=strawberry.UNSET,
        description="It counts only inside its case, until it is confirmed.",
    )


@strawberry.input(description="What is left out stays as it is.")
class RelationshipChanges:
    relationship_class: RelationshipClass | None = strawberry.field(
        name="class", default=strawberry.UNSET
    )
    kind: LineageKind | None = strawberry.UNSET
    note: str | None = strawberry.UNSET


def drawn(info: Info, edge: StoredEdge) -> Relationship:
    reader, case_id = info.context.reader, edge.tentative_in
    return Relationship(edge=edge, reader=reader.inside(case_id) if case_id else reader)


@strawberry.type
class DrawingMutations:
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
            context.blank(input.note) if input.note else None,
            input.case_id or None,
            bool(input.tentative),
        )
        return drawn(info, await off_loop(draw, context.reader.snapshot, request, context.user))

    @strawberry.mutation(permission_classes=[IsAnalyst], description="Manual edges only.")
    async def edit_relationship(
        self, info: Info, id: strawberry.ID, changes: RelationshipChanges
    ) -> Relationship:
        context, fields = info.context, given_fields(changes)
        if changes.relationship_class is None:
            raise InvalidInput("A relationship's class cannot be null.")
        if changes.note:
            fields["note"] = context.blank(changes.note)
        return drawn(info, await off_loop(edit, context.database, id, fields, context.user))

    @strawberry.mutation(
        permission_classes=[IsAnalyst], description="Makes a tentative edge count."
    )
    async def confirm_relationship(self, info: Info, id: strawberry.ID) -> Relationship:
        context = info.context
        return drawn(
            info, await off_loop(edit, context.database, id, {"tentative": False}, context.user)
        )

    @strawberry.mutation(permission_classes=[IsAnalyst], description="Manual edges only.")
    async def remove_relationship(self, info: Info, id: strawberry.ID) -> bool:
        await off_loop(erase, info.context.database, id, info.context.user)
        return True
