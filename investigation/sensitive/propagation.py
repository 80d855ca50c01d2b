"""How labels flow along direct lineage, and what hides them on the way. Nothing here reads."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from graph_schema.store.edge_reads import StoredEdge
from graph_schema.store.label_reads import Detection
from graph_schema.store.labels import Ruling
from graph_schema.urn import Urn
from graph_schema.vocabulary import Concealment, Derivation, Evidence, LabelOrigin

#: So few values are possible that an unkeyed hash is undone by trying them all.
_GUESSABLE = frozenset({"CARD_NUMBER", "US_SSN", "PHONE", "BIRTH_DATE", "IP_ADDRESS"})

#: How a value is hidden; None where it is clear.
Mask = Concealment | None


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
    #: One for each way in which the value arrives.
    routes: Mapping[Mask, Route]
    detection: Detection | None
    ruling: Ruling | None
    #: Every hop into the column hides the value, and yet it was found there.
    contradicts_mask: bool

    @property
    def masked(self) -> bool:
        return None not in self.routes

    @property
    def masks(self) -> list[Concealment]:
        return [mask for mask in Concealment if mask in self.routes] if self.masked else []

    @property
    def recoverable(self) -> bool:
        return self.masked and self.name in _GUESSABLE and Concealment.HASH in self.routes

    @property
    def severity(self) -> int:
        """0 in the clear, 1 recoverable, 2 hidden."""
        return self.masked + (self.masked and not self.recoverable)

    @property
    def path(self) -> list[StoredEdge]:
        """The way that hides least."""
        mask = next(each for each in (None, *Concealment) if each in self.routes)
        return self.routes[mask].edges()


def carries(edge: StoredEdge) -> bool:
    return (
        edge.concealment not in (Concealment.COUNT, Concealment.TEST)
        and edge.from_urn != edge.to_urn
    )


def mask_after(edge: StoredEdge, mask: Mask) -> Mask:
    hides = edge.concealment
    if hides is None and edge.derivation is Derivation.MASK:
        hides = Concealment.REDACTION
    if hides is None:
        decrypts = mask is Concealment.ENCRYPTION and "decrypt" in (edge.expression or "").lower()
        return None if decrypts else mask
    # What is hidden already stays so; only a plain hash can be hidden better.
    return hides if mask in (None, Concealment.HASH) else mask


def propagate(
    edges: Iterable[StoredEdge], detections: Iterable[Detection], rulings: Iterable[Ruling]
) -> dict[Urn, dict[str, Label]]:
    """`edges` must hold every way from a labelled column to the columns that are asked about."""
    onward: dict[Urn, list[StoredEdge]] = defaultdict(list)
    for edge in sorted(filter(carries, edges), key=lambda e: (e.method.rank, str(e.to_urn), e.id)):
        onward[edge.from_urn].append(edge)
    found: dict[str, dict[Urn, Detection]] = defaultdict(dict)
    for each in sorted(detections, key=lambda d: (_in_values(d), d.finding.matches)):
        found[each.finding.label][each.urn] = each
    ruled: dict[str, dict[Urn, Ruling]] = defaultdict(dict)
    for ruling in rulings:
        ruled[ruling.label][ruling.urn] = ruling
    labels: dict[Urn, dict[str, Label]] = defaultdict(dict)
    for name in sorted({*found, *ruled}):
        for label in _spread(name, onward, found[name], ruled[name]):
            labels[label.urn][name] = label
    return dict(labels)


def _in_values(detection: Detection) -> bool:
    return detection.finding.evidence is Evidence.VALUES


def _spread(
    name: str,
    onward: Mapping[Urn, Sequence[StoredEdge]],
    found: Mapping[Urn, Detection],
    ruled: Mapping[Urn, Ruling],
) -> Iterator[Label]:
    dismissed = {urn for urn, ruling in ruled.items() if not ruling.holds}
    declared = ruled.keys() - dismissed
    sure = ({urn for urn, each in found.items() if _in_values(each)} | declared) - dismissed
    named = found.keys() - sure - dismissed
    starts = sure | named
    routes, arriving = _flood(starts, onward, dismissed)
    # A name alone does not outweigh what lineage says: `ssn` may be filled with a hash.
    if fed := named & arriving.keys():
        reached, _ = _flood(starts - fed, onward, dismissed)
        starts -= fed & reached.keys()
        routes, arriving = _flood(starts, onward, dismissed)
    for urn, ways in routes.items():
        origin = LabelOrigin.DETECTED if urn in starts else LabelOrigin.INHERITED
        contradicts = urn in starts and None not in arriving.get(urn, {None})
        origin = LabelOrigin.DECLARED if urn in declared else origin
        yield Label(urn, name, origin, ways, found.get(urn), ruled.get(urn), contradicts)


def _flood(
    starts: set[Urn], onward: Mapping[Urn, Sequence[StoredEdge]], stops: set[Urn]
) -> tuple[dict[Urn, dict[Mask, Route]], dict[Urn, set[Mask]]]:
    """The routes to each column, and the masks with which lineage alone arrives at each."""
    ordered = sorted(starts, key=str)
    routes: dict[Urn, dict[Mask, Route]] = {urn: {None: Route()} for urn in ordered}
    arriving: dict[Urn, set[Mask]] = defaultdict(set)
    queue: deque[tuple[Urn, Mask]] = deque((urn, None) for urn in ordered)
    while queue:
        urn, mask = queue.popleft()
        for edge in onward.get(urn, ()):
            if edge.to_urn in stops:
                continue
            after = mask_after(edge, mask)
            arriving[edge.to_urn].add(after)
            ways = routes.setdefault(edge.to_urn, {})
            if after not in ways:
                ways[after] = Route(edge, routes[urn][mask])
                queue.append((edge.to_urn, after))
    return routes, arriving
