"""GraphQL replies as short text. What limits an answer comes before its lists, which are cut."""

from collections.abc import Iterator, Sequence
from typing import Any

Json = dict[str, Any]

_MOST_CHARACTERS = 12_000
_LONGEST_LINE = 600
_MOST_ITEMS = 30
_MOST_ASIDES = 10
_VISIBILITIES = {
    "CLEAR": "in the clear",
    "RECOVERABLE": "hashed but recoverable",
    "MASKED": "masked",
}


def bounded(text: str) -> str:
    if len(text) <= _MOST_CHARACTERS:
        return text
    kept = text[:_MOST_CHARACTERS].rpartition("\n")[0]
    return f"{kept}\n[Cut: {len(text) - len(kept):,} more characters. Ask about something smaller.]"


def search(found: Json) -> Iterator[str]:
    if not found["nodes"]:
        yield "No card holds any of these words."
    elif found["truncated"]:
        yield f"[Cut: the best {len(found['nodes'])} of {found['totalCount']:,} or more.]"
    for match in found["nodes"]:
        asset, columns = match["asset"], ", ".join(c["name"] for c in match["columns"][:8])
        line = f"{asset['urn']} ({asset['kind'].lower()}), by {', '.join(match['matchedIn'])}"
        line += f"; columns: {columns}" if columns else ""
        line += " (cut)" if len(match["columns"]) > 8 else ""
        yield _item(f"{line}. {asset['description'] or ''}")


def trace(found: Json) -> Iterator[str]:
    yield f"Trace of {found['root']['urn']}: {len(found['assets']):,} assets."
    if found["truncated"]:
        yield "[Cut: the depth or the limit left more lineage out.]"
    yield from _gaps(found["gaps"])
    yield from _list("Origins", [origin["urn"] for origin in found["origins"]], _MOST_ASIDES)
    examined = dict.fromkeys(check["coverage"]["summary"] for check in found["originChecks"])
    yield from _list("Around the origins", list(examined), _MOST_ASIDES)
    yield from _list("Hops", [_hop(edge) for edge in found["relationships"]])


def _hop(edge: Json) -> str:
    how = ", ".join(filter(None, (edge["derivation"] or edge["kind"], edge["method"])))
    computed = edge["expression"] and edge["derivation"] not in ("COPY", "RENAME")
    expression = f": {edge['expression']}" if computed else ""
    return f"{edge['from']['qualifiedName']} -> {edge['to']['qualifiedName']} ({how}){expression}"


def exposure(found: Json) -> Iterator[str]:
    places = found["places"]
    clear = sum(place["visibility"] == "CLEAR" for place in places)
    yield f"{len(places):,} places, {clear:,} in the clear."
    yield found["coverage"]["summary"]
    yield from _gaps(found["gaps"])
    systems = [system["urn"] for system in found["unscannedSystems"]]
    yield from _list("It may flow into these unscanned systems", systems, _MOST_ASIDES)
    dismissed = [
        f"{each['asset']['urn']}: {each['label']}, by {each['author']}"
        for each in found["dismissals"]
        if not each["lapse"]
    ]
    yield from _list("Dismissed by an analyst, and so left out", dismissed, _MOST_ASIDES)
    yield from _list("Places", [_place(place) for place in places])


def _place(place: Json) -> str:
    state, origin = _VISIBILITIES[place["visibility"]], place["origin"].lower()
    doubt = f". {place['maskDoubt']}" if place["maskDoubt"] else ""
    return f"{place['asset']['urn']}: {place['name']}, {state}, {origin}{doubt}"


def coverage(found: Json) -> Iterator[str]:
    yield found["summary"]
    reasons = [f"{r['count']:,} {r['examination']}: {r['reason']}" for r in found["reasons"]]
    yield from _list("The commonest reasons", reasons)
    entries = found["entries"]
    yield from _list("Entries", [_entry(each) for each in entries["nodes"]])
    if more := entries["totalCount"] - len(entries["nodes"]):
        yield f"[Cut: {more:,} more. Give a name or an examination.]"


def _entry(entry: Json) -> str:
    line = f"{entry['asset']['urn']}: {entry['examination']}"
    if entry["rowsExamined"] is not None:
        line += f", {entry['rowsExamined']:,} rows"
    if entry["rows"] is not None and entry["examination"] != "WHOLE":
        line += f" of {'an estimated ' if entry['rowsEstimated'] else ''}{entry['rows']:,}"
    return f"{line}. {entry['reason'] or ''}"


def impact(found: Json) -> Iterator[str]:
    yield f"Verdict: {found['verdict']} ({found['change']} {found['root']['urn']})"
    if found["truncated"]:
        yield "[Cut: the walk reached its limit, so more may break.]"
    yield from _gaps(found["gaps"])
    checked = [_checked(each) for each in found["checked"]]
    yield from _list("Sources checked", checked, _MOST_ASIDES)
    affected = [f"{a['verdict']} {a['asset']['urn']}: {a['reason']}" for a in found["affected"]]
    yield from _list("Affected", affected)
    people = [f"{owner['name']} (owner)" for owner in found["owners"]]
    people += [f"{reader['account']['name']} (reader)" for reader in found["readers"]]
    yield from _list("Warn", people, _MOST_ASIDES)
    yield from _list("dbt tests to rerun", found["tests"])


def _checked(checked: Json) -> str:
    source, history = checked["source"], "with" if checked["queryHistory"] else "without"
    stale = f". Stale: {source['refresh']['reason']}" if source["refresh"]["stale"] else ""
    return f"{source['name']}, scanned {checked['scannedAt']}, {history} query history{stale}"


def _gaps(gaps: Sequence[Json]) -> Iterator[str]:
    listed = [f"{gap['asset']['qualifiedName']}: {gap['detail']}" for gap in gaps]
    return _list("Gaps, where something may be missing", listed, _MOST_ASIDES)


def _list(title: str, items: Sequence[str], most: int = _MOST_ITEMS) -> Iterator[str]:
    if items:
        yield f"{title}:"
        yield from map(_item, items[:most])
    if len(items) > most:
        yield f"[Cut: {len(items) - most:,} more.]"


def _item(text: str) -> str:
    """On one line, so that a name cannot pose as a part of the answer."""
    line = " ".join(text.split())
    return f"- {line}" if len(line) <= _LONGEST_LINE else f"- {line[:_LONGEST_LINE]} (cut)"
