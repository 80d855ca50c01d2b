"""Searching the sources for given values."""

from datetime import datetime

import strawberry

from headwater_api.concurrency.threads import off_loop
from headwater_api.graphql.context import Info, IsAnalyst, analyst_mutation
from headwater_api.schema.assets.graph import Asset, load_asset
from headwater_api.schema.cases.case import Case
from headwater_api.schema.copying import copied
from headwater_api.schema.extending import field_of
from headwater_api.schema.sources import Job
from headwater_graph.common.errors import NotFound
from headwater_graph.model import value_searches as model
from headwater_graph.model.urn import Urn
from headwater_graph.model.value_searches import Outcome
from headwater_graph.model.vocabulary import Role
from headwater_graph.store import jobs
from headwater_graph.store.jobs import value_searches
from headwater_investigation.cases.searches import add_search, searches_of
from headwater_investigation.sensitive import value_search


@strawberry.type(description="A value that was looked for. The value itself is not kept.")
class SoughtValue:
    position: int = strawberry.field(description="Among those given, from 1.")
    label: str | None = strawberry.field(description="Null for other text, and other numbers.")
    masked: str
    found: bool


@strawberry.type(description="A column that holds given values, or a file whose text or name does.")
class ValueMatch:
    canonical: strawberry.Private[Urn]
    urn: str
    column: str | None
    rows: int = strawberry.field(description="Or lines.")
    places: list[str] = strawberry.field(description='The first few, such as "row 17".')
    positions: list[int] = strawberry.field(description="Which of the given values.")

    @strawberry.field
    def asset(self, info: Info) -> Asset:
        return load_asset(info.reader, self.canonical)


@strawberry.type
class SearchPlace:
    source: str | None = strawberry.field(description="Its name. Null where no source reads it.")
    urn: str | None = strawberry.field(description="Null for all of the source.")
    rows: int | None = strawberry.field(description="The rows or lines that were read.")
    reason: str | None


@strawberry.type
class ValueMatches:
    total_count: int
    nodes: list[ValueMatch] = strawberry.field(description="Up to 5,000 for each source.")


@strawberry.type
class SearchPlaces:
    total_count: int
    nodes: list[SearchPlace] = strawberry.field(description="Up to 500 for each source.")


@strawberry.type(description="It fills as its job goes from source to source.")
class ValueSearch:
    search: strawberry.Private[model.ValueSearch]
    id: strawberry.ID
    author: str
    created_at: datetime
    narrowed: bool = strawberry.field(description="Whether labels and lineage chose its places.")
    complete: bool = strawberry.field(description="Whether nothing was left out or unsearched.")
    summary: str = strawberry.field(description="What was found, and how much that proves.")

    @classmethod
    def of(cls, search: model.ValueSearch) -> "ValueSearch":
        return copied(cls, search, search=search, narrowed=search.labels is not None)

    @strawberry.field(description="Null once it is pruned.")
    async def job(self, info: Info) -> Job | None:
        job = await off_loop(jobs.get, info.database, self.id)
        return Job.of(job) if job else None

    @strawberry.field
    def values(self, info: Info) -> list[SoughtValue]:
        found = self.search.found_positions
        given = info.context.counted(self.search.values)
        return [copied(SoughtValue, each, found=each.position in found) for each in given]

    @strawberry.field
    async def found(self, info: Info) -> ValueMatches:
        return await _matches(info, self.search.hits(certain=True), self.search.found_count)

    @strawberry.field(description="Such as the value's digits inside a longer number.")
    async def possible(self, info: Info) -> ValueMatches:
        return await _matches(info, self.search.hits(certain=False), self.search.possible_count)

    @strawberry.field(description="Every row of these was read.")
    def searched(self, info: Info) -> SearchPlaces:
        return _places(info, self.search, Outcome.SEARCHED)

    @strawberry.field(description="By the narrowing, or because other sources were named.")
    def left_out(self, info: Info) -> SearchPlaces:
        return _places(info, self.search, Outcome.LEFT_OUT)

    @strawberry.field(description="What could not be searched, or not all of it.")
    def not_searched(self, info: Info) -> SearchPlaces:
        return _places(info, self.search, Outcome.NOT_SEARCHED)


@field_of(Case, "searches", "The searches for values that were added to it.")
async def _searches(root: Case, info: Info) -> list[ValueSearch]:
    return [ValueSearch.of(each) for each in await off_loop(searches_of, info.database, root.id)]


@strawberry.type
class ValueSearchQueries:
    @strawberry.field(
        permission_classes=[IsAnalyst], description="Only its author and admins see it."
    )
    async def value_search(self, info: Info, id: strawberry.ID) -> ValueSearch | None:
        search = await _visible(info, id)
        return ValueSearch.of(search) if search else None

    @strawberry.field(
        permission_classes=[IsAnalyst], description="Your own or, for an admin, all. Newest first."
    )
    async def value_searches(self, info: Info, first: int = 20) -> list[ValueSearch]:
        asked = (_only_author(info), info.context.page_size(first))
        found = await off_loop(value_searches.newest, info.database, *asked)
        return [ValueSearch.of(each) for each in found]


@strawberry.type
class ValueSearchMutations:
    @analyst_mutation(
        "Searches the sources for values, which are never stored. Send them as a variable. A billed"
        " source is searched only with `billed`, or if it is among `sources`."
    )
    async def find_values(
        self,
        info: Info,
        look_for: list[str],
        everywhere: bool = False,
        sources: list[str] | None = None,
        billed: bool = False,
    ) -> ValueSearch:
        request = value_search.Request(look_for, everywhere, sources or (), billed)
        search, key = await off_loop(value_search.start, info.database, request, info.user)
        await off_loop(info.services.queue.send, [search.id], key)
        return ValueSearch.of(search)

    @analyst_mutation("What it has found so far is kept.")
    async def cancel_value_search(self, info: Info, id: strawberry.ID) -> Job:
        search = await _required(info, id)
        job = await off_loop(jobs.request_cancel, info.database, search.id)
        if job is None:
            raise NotFound(f"No job has the id {id!r}.")
        return Job.of(job)

    @analyst_mutation("Adds its result, for all who see the case, and its places as assets.")
    async def add_search_to_case(
        self, info: Info, case_id: strawberry.ID, search_id: strawberry.ID
    ) -> Case:
        search = await _required(info, search_id)
        case = await off_loop(add_search, info.snapshot, case_id, search, info.user)
        return Case.of(case)


def _only_author(info: Info) -> str | None:
    return None if info.context.caller.role.includes(Role.ADMIN) else info.user


async def _visible(info: Info, search_id: str) -> model.ValueSearch | None:
    search = await off_loop(value_searches.get, info.database, search_id)
    return search if search and _only_author(info) in (None, search.author) else None


async def _required(info: Info, search_id: str) -> model.ValueSearch:
    if search := await _visible(info, search_id):
        return search
    raise NotFound(f"No search of yours has the id {search_id!r}.")


async def _matches(info: Info, hits: list[model.Hit], total: int) -> ValueMatches:
    rules = await off_loop(lambda: info.snapshot.aliases)
    urns = [Urn.parse(hit.urn) for hit in info.context.counted(hits)]
    nodes = [
        copied(ValueMatch, hit, column=urn.column, canonical=rules.canonical(urn))
        for hit, urn in zip(hits, urns, strict=True)
    ]
    return ValueMatches(total_count=total, nodes=nodes)


def _places(info: Info, search: model.ValueSearch, outcome: Outcome) -> SearchPlaces:
    nodes = [copied(SearchPlace, each) for each in info.context.counted(search.places(outcome))]
    return SearchPlaces(total_count=search.count(outcome), nodes=nodes)
