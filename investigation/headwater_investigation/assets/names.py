"""From what a user types to the one asset that it names."""

import re
from typing import NoReturn

from rapidfuzz import fuzz

from headwater_analysis.detection.pseudonyms import labels_in
from headwater_graph.common.credentials import split_credentials
from headwater_graph.common.errors import AmbiguousName, InvalidInput, UnknownName
from headwater_graph.model.assets import Asset
from headwater_graph.model.urn import MAX_URN_BYTES, Urn, is_urn
from headwater_graph.model.vocabulary import AssetKind
from headwater_graph.store.reads import asset_reads
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_investigation.assets.namesakes import without_namesakes

MOST_CANDIDATES = 50
_TABLE_KINDS = (AssetKind.TABLE, AssetKind.VIEW, AssetKind.FILE, AssetKind.DATASET)
_MOST_NEAREST = 5
_LEAST_LIKENESS = 55
_EXTENSION = re.compile(
    r"(?<=.)(\.(csv|tsv|psv|txt|dat|json|jsonl|ndjson|parquet|pq|avro|orc|xlsx|xlsm|xls))?"
    r"(\.(gz|bz2|xz|zst|zip))?$",
    re.IGNORECASE,
)


def find(snapshot: Snapshot, name: str) -> Urn | None:
    """Return the asset that a URN or a dotted suffix names, or None. Raises if several match."""
    return _only(name, _matches(snapshot, name))


def require(snapshot: Snapshot, name: str) -> Urn:
    return find(snapshot, name) or _unknown(snapshot, name)


def require_table(snapshot: Snapshot, name: str) -> Urn:
    """Return the asset that a name means, preferring tables and files to its other matches."""
    matches = _matches(snapshot, name)
    tables = _tables_among(snapshot, matches) if len(matches) > 1 else matches
    return _only(name, tables or matches) or _unknown(snapshot, name)


def any_table(snapshot: Snapshot, name: str) -> bool:
    return bool(_tables_among(snapshot, _matches(snapshot, name)))


def as_typed(snapshot: Snapshot, name: str) -> Urn | None:
    """Parse a URN without a query. None for any other name, or one that an alias renames."""
    _check_length(name)
    if not is_urn(name):
        return None
    urn = _typed_urn(name)
    return urn if snapshot.aliases.canonical(urn) == urn else None


def known_or_new(snapshot: Snapshot, name: str) -> Urn:
    """Resolve a name, but accept a URN even if no asset has it yet."""
    name = _path_as_urn(name)
    if not is_urn(name):
        return require(snapshot, name)
    urn = _typed_urn(name)
    _check_length(str(urn))
    # An address may well name a partner's folder, but these are likelier pasted by mistake.
    pasted = {"CARD_NUMBER", "SECRET"}.intersection(labels_in(str(urn)))
    if pasted and not asset_reads.existing(snapshot, [urn]):
        raise InvalidInput(f"A new name cannot hold a {min(pasted)}.")
    return urn


def nearest(snapshot: Snapshot, name: str) -> list[Urn]:
    """Return the known names most like this one, to suggest after a typo."""
    dotted = (_typed_urn(name).qualified_name if is_urn(name) else name).lower()
    parts = [part for part in dotted.split(".") if part]
    # A slip of the fingers leaves the start or the end of a word as it was.
    fragments = {piece for part in parts[-2:] for piece in (part, f".{part[:3]}", part[-4:])}

    def likeness(urn: Urn) -> float:
        ending = urn.qualified_name.lower().split(".")[-len(parts) :]
        return fuzz.ratio(dotted, ".".join(ending))

    candidates = asset_reads.containing_any(snapshot, sorted(fragments), each=1000)
    ranked = sorted((-likeness(urn), str(urn), urn) for urn in candidates)
    return [urn for score, _, urn in ranked[:_MOST_NEAREST] if -score >= _LEAST_LIKENESS]


def bare_name(table: Asset) -> str:
    """Return the table's name, without the extension if it is a data file."""
    return _EXTENSION.sub("", table.name, count=1) if table.urn.rules.holds_files else table.name


def _matches(snapshot: Snapshot, name: str) -> list[Urn]:
    _check_length(name)
    name = _path_as_urn(name)
    return _by_urn(snapshot, _typed_urn(name)) if is_urn(name) else _by_suffix(snapshot, name)


def _only(name: str, matches: list[Urn]) -> Urn | None:
    if len(matches) > 1:
        raise AmbiguousName(name, [str(urn) for urn in matches[:MOST_CANDIDATES]], len(matches))
    return matches[0] if matches else None


def _unknown(snapshot: Snapshot, name: str) -> NoReturn:
    shown = str(_typed_urn(name)) if is_urn(name) else name
    raise UnknownName(shown, [str(each) for each in nearest(snapshot, name)])


def _tables_among(snapshot: Snapshot, urns: list[Urn]) -> list[Urn]:
    assets = asset_reads.load(snapshot, (urn for urn in urns if urn.column is None))
    return [urn for urn, asset in assets.items() if asset.kind in _TABLE_KINDS]


def _by_urn(snapshot: Snapshot, urn: Urn) -> list[Urn]:
    # Under an earlier snapshot, the asset may still go by a name that an alias has since replaced.
    chain = snapshot.aliases.chain(urn)
    present = asset_reads.existing(snapshot, chain)
    return [name for name in chain if name in present][-1:]


def _by_suffix(snapshot: Snapshot, dotted: str) -> list[Urn]:
    matches = asset_reads.with_suffix(snapshot, dotted) if dotted else []

    def same_case(urn: Urn) -> bool:
        # A platform that ignores case matches any spelling.
        return urn.rules.folds_columns or f".{urn.qualified_name}".endswith(f".{dotted}")

    exact = [urn for urn in matches if same_case(urn)]
    return without_namesakes(snapshot, exact or matches)


def _typed_urn(name: str) -> Urn:
    """A connection URL serves as a name too, without its account and its parameters."""
    urn = Urn.parse(name)
    if urn.rules.on_disk or urn.platform == "file":
        return urn
    return Urn.parse(split_credentials(name)[0].partition("?")[0])


def _path_as_urn(name: str) -> str:
    return f"file://{name}" if name.startswith("/") else name


def _check_length(name: str) -> None:
    if len(name.encode(errors="replace")) > MAX_URN_BYTES:
        raise InvalidInput(f"A name may be at most {MAX_URN_BYTES} bytes long.")
