"""How labels flow along direct lineage, and what hides them on the way. It makes no query."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from headwater_analysis.detection import merged_layouts, merged_paths
from headwater_graph.model.forms import Allowance, Clear, Form, form_of, is_masked
from headwater_graph.model.paths import Inside
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import (
    Concealment,
    Derivation,
    Evidence,
    LabelOrigin,
    Visibility,
)
from headwater_graph.store.curation.labels import Ruling
from headwater_graph.store.reads.edge_reads import StoredEdge
from headwater_graph.store.reads.label_reads import Detection
from headwater_investigation.sensitive.hops import (
    allowance_of,
    carries,
    forms_after,
    is_stated_mask,
)

#: So few values are possible that an unkeyed hash is undone by trying them all.
_GUESSABLE = frozenset(
    {"CARD_NUMBER", "CARD_SECURITY_CODE", "US_SSN", "PHONE", "BIRTH_DATE", "IP_ADDRESS"}
)
#: A circle of cuts could give a column ever more forms.
_MOST_FORMS = 32


@dataclass(frozen=True, slots=True)
class Route:
    """A shortest way by which a label reaches a column, read backwards."""

    edge: StoredEdge | None = None
    before: "Route | None" = None

    def edges(self) -> list[StoredEdge]:
        edges, route = [], self
        while route.edge and route.before:
            edges.append(route.edge)
            route = route.before
        return edges[::-1]


@dataclass(frozen=True, slots=True)
class Label:
    urn: Urn
    name: str
    origin: LabelOrigin
    #: One for each form in which the value arrives, the shortest first.
    routes: Mapping[Form, Route]
    visibility: Visibility
    detection: Detection | None
    ruling: Ruling | None
    #: Every hop into the column hides the value, and yet it was found there.
    contradicts_mask: bool

    @property
    def masked(self) -> bool:
        return self.visibility is not Visibility.CLEAR

    @property
    def masks(self) -> list[Concealment]:
        found = [mask for mask in Concealment if mask in self.routes] if self.masked else []
        if Concealment.TRUNCATION in found:
            return [mask for mask in found if mask is not Concealment.LAST_DIGITS]
        return found

    @property
    def path(self) -> list[StoredEdge]:
        """The edges of the route that hides the value least."""
        clear = (form for form in self.routes if not is_masked(form))
        return self.routes[self.masks[0] if self.masked else next(clear)].edges()

    @property
    def mask_doubt(self) -> str | None:
        """Why it is clear although a mask lies on its way."""
        path = [] if self.masked else self.path
        edge = next((each for each in path[::-1] if each.derivation is Derivation.MASK), None)
        if edge is None or edge.concealment is Concealment.ENCRYPTION:
            return None
        mask = f"The mask in {edge.to_urn.short_name}"
        if edge.concealment and edge.steps is None:
            return f"{mask} is unproven until its source is scanned again."
        return f"{mask} is not known to hide the value as {edge.from_urn.short_name} holds it."


def propagate(
    edges: Iterable[StoredEdge], detections: Iterable[Detection], rulings: Iterable[Ruling]
) -> dict[Urn, dict[str, Label]]:
    """Spread labels along `edges`, which must hold every path to the columns asked about."""
    onward: dict[Urn, list[StoredEdge]] = defaultdict(list)
    for edge in sorted(hops_among(edges), key=lambda e: (e.method.rank, str(e.to_urn), e.id)):
        onward[edge.from_urn].append(edge)
    found: dict[str, dict[Urn, list[Detection]]] = defaultdict(lambda: defaultdict(list))
    for each in sorted(detections, key=lambda d: (_in_values(d), not d.counted, d.finding.matches)):
        found[each.finding.label][each.urn].append(each)
    ruled: dict[str, dict[Urn, Ruling]] = defaultdict(dict)
    for ruling in rulings:
        ruled[ruling.label][ruling.urn] = ruling
    labels: dict[Urn, dict[str, Label]] = defaultdict(dict)
    for name in sorted({*found, *ruled}):
        for label in _spread(name, onward, found[name], ruled[name]):
            labels[label.urn][name] = label
    return dict(labels)


def hops_among(edges: Iterable[StoredEdge]) -> list[StoredEdge]:
    """Keep the edges that carry values. A stated mask yields to the SQL of the same hop."""
    hops = list(filter(carries, edges))
    shown = {(e.from_urn, e.to_urn) for e in hops if e.concealment is not None}
    return [e for e in hops if not (is_stated_mask(e) and (e.from_urn, e.to_urn) in shown)]


def _in_values(detection: Detection) -> bool:
    return detection.finding.evidence is Evidence.VALUES


def _spread(
    name: str,
    onward: Mapping[Urn, Sequence[StoredEdge]],
    found: Mapping[Urn, Sequence[Detection]],
    ruled: Mapping[Urn, Ruling],
) -> Iterator[Label]:
    """Yield one label for each column that it reaches. A column's last detection is strongest."""
    allowance = allowance_of(name)
    dismissed = {urn for urn, ruling in ruled.items() if ruling.dismisses}
    declared = {urn for urn, ruling in ruled.items() if ruling.holds}
    seen = {urn for urn, each in found.items() if _in_values(each[-1])}
    named = found.keys() - seen - declared - dismissed
    starts = {
        urn: _form_found(found.get(urn, ()), allowance)
        for urn in sorted((found.keys() | declared) - dismissed, key=str)
    }
    routes, arriving = _flood(starts, onward, dismissed, seen, allowance)
    # A name alone does not outweigh what lineage says: `ssn` may be filled with a hash.
    if fed := named & arriving.keys():
        others = {urn: form for urn, form in starts.items() if urn not in fed}
        reached, _ = _flood(others, onward, dismissed, seen, allowance)
        starts = {urn: form for urn, form in starts.items() if not (urn in fed and urn in reached)}
        routes, arriving = _flood(starts, onward, dismissed, seen, allowance)
    for urn, ways in routes.items():
        origin = LabelOrigin.DETECTED if urn in starts else LabelOrigin.INHERITED
        contradicts = urn in starts and urn in arriving and all(map(is_masked, arriving[urn]))
        yield Label(
            urn,
            name,
            LabelOrigin.DECLARED if urn in declared else origin,
            ways,
            _visibility(name, ways),
            found[urn][-1] if urn in found else None,
            ruled.get(urn),
            contradicts,
        )


def _form_found(detections: Sequence[Detection], allowance: Allowance) -> Form:
    examined = [each.finding.layouts for each in detections if each.finding.matches]
    if detections and not examined:
        return Clear.NAMED
    if paths := merged_paths(each.finding.paths for each in detections if each.finding.matches):
        return Inside.at(paths)
    return form_of(merged_layouts(examined), allowance)


def _visibility(name: str, ways: Mapping[Form, Route]) -> Visibility:
    if not all(map(is_masked, ways)):
        return Visibility.CLEAR
    if name in _GUESSABLE and Concealment.HASH in ways:
        return Visibility.RECOVERABLE
    return Visibility.MASKED


def _flood(
    starts: Mapping[Urn, Form],
    onward: Mapping[Urn, Sequence[StoredEdge]],
    stops: set[Urn],
    seen: set[Urn],
    allowance: Allowance,
) -> tuple[dict[Urn, dict[Form, Route]], dict[Urn, set[Form]]]:
    """The routes to each column, and the forms in which lineage alone arrives at each.

    Where values were `seen`, their own form is passed on, whatever arrives.
    """
    routes: dict[Urn, dict[Form, Route]] = {urn: {form: Route()} for urn, form in starts.items()}
    arriving: dict[Urn, set[Form]] = defaultdict(set)
    queue: deque[tuple[Urn, Form]] = deque(starts.items())
    while queue:
        urn, form = queue.popleft()
        for edge in onward.get(urn, ()):
            if edge.to_urn in stops:
                continue
            for after in forms_after(edge, form, allowance):
                ways = routes.setdefault(edge.to_urn, {})
                if len(ways) >= _MOST_FORMS and not is_masked(after):
                    after = Clear.RECODED
                arriving[edge.to_urn].add(after)
                if after not in ways and edge.to_urn not in seen:
                    ways[after] = Route(edge, routes[urn][form])
                    queue.append((edge.to_urn, after))
    return routes, arriving
