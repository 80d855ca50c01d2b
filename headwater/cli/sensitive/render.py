"""Labels, exposure, blind spots and leads."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from shlex import quote

from headwater.cli.impact.render import short
from headwater.cli.sensitive.coverage import unexamined
from headwater.cli.text import Line, Span, Style, bold, counted, dim, local_time, table, warning
from headwater.client import Json
from headwater_graph.model.urn import Urn

_HEADINGS = {
    "CLEAR": Span("In the clear", Style.BAD),
    "RECOVERABLE": warning("Hashed without a key, which trying every value undoes"),
    "MASKED": Span("Masked", Style.GOOD),
}


def label_mark(label: Json) -> Span:
    """Show a label's name and visibility, in words as well as in colour."""
    state = label["visibility"]
    return Span(f"{label['name']}, {state.lower()}", _HEADINGS[state].style)


def exposure_report(exposure: Json) -> Iterator[Line]:
    if not exposure["places"]:
        yield "It was found nowhere."
    for index, (state, group) in enumerate(groupby(exposure["places"], itemgetter("visibility"))):
        places = list(group)
        if index:
            yield ""
        are_columns = all(Urn.parse(place["asset"]["urn"]).column for place in places)
        size = counted(len(places), "column" if are_columns else "place")
        yield [_HEADINGS[state], dim(f"  {size}")]
        for place in places:
            asset = place["asset"]
            unscanned = warning("" if asset["scanned"] else " (not yet scanned)")
            yield ["  ", bold(short(asset)), unscanned, dim(f"  {asset['urn']}")]
            yield f"    {place['name']}: {_grounds(place)}"
            yield from _cautions(place)
    yield from _dismissals(exposure["dismissals"])
    if exposure["unscannedSystems"]:
        yield ""
        yield [bold("Not yet scanned"), dim("  it flows into these, or may")]
    for system in exposure["unscannedSystems"]:
        yield f"  {system['urn']}"
        yield from (warning(f"    {each['urn']}") for each in system["placeholders"])
    if gaps := [gap for gap in exposure["gaps"] if gap["reason"] != "NOT_SCANNED"]:
        yield ""
        yield [bold("Gaps"), dim("  it may lie here, or go on from here")]
    for gap in gaps:
        yield ["  ", warning(short(gap["asset"])), dim(f"  [{gap['reason']}]")]
        yield f"    {gap['detail']}"
    yield ""
    yield unexamined(exposure["coverage"])


def _dismissals(dismissals: list[Json]) -> Iterator[Line]:
    if dismissals:
        yield ""
        yield [bold("Dismissed"), dim("  left out above, with all that only they feed")]
    for each in dismissals:
        yield ["  ", bold(short(each["asset"])), dim(f"  {each['asset']['urn']}")]
        note = f": {each['note']}" if each["note"] else ""
        yield f"    {each['label']}, by {each['author']} {local_time(each['createdAt'])}{note}"
        if each["lapse"]:
            yield warning(f"    It has lapsed, and leaves nothing out. {each['lapse']}")


def _cautions(label: Json) -> Iterator[Line]:
    if label["maskDoubt"]:
        yield warning(f"    {label['maskDoubt']}")
    if label["ruling"] and label["ruling"]["lapse"]:
        yield warning(f"    Its dismissal has lapsed. {label['ruling']['lapse']}")


def _own_labels(asset: Json) -> Iterator[Line]:
    """What was found in a file or a table as a whole."""
    own = [label for label in asset["labels"] if label["asset"]["urn"] == asset["urn"]]
    if own or not asset.get("columns"):
        yield [bold(asset["name"]), dim("  as a whole" if own else "  no label")]
    for label in own:
        yield ["  ", label_mark(label), f": {_grounds(label)}"]
        yield from _cautions(label)


def column_list(columns: list[Json]) -> Iterator[Line]:
    for column in columns:
        if (sampling := column["sampling"]) is None:
            yield from _own_labels(column)
            continue
        examined = f"not sampled: {sampling['reason']}"
        if sampling["sampled"]:
            rows = counted(sampling["rowsExamined"], "row")
            examined = f"{rows} examined {local_time(sampling['sampledAt'])}"
        yield [bold(column["name"]), dim(f"  {examined}")]
        for label in column["labels"]:
            yield ["  ", label_mark(label), f": {_grounds(label)}"]
            yield from _cautions(label)
        yield from (warning(f"  {doubt}") for doubt in sampling["doubts"])


def blind_spot_report(systems: list[Json]) -> Iterator[Line]:
    if not systems:
        yield "Everything that is named has been scanned."
    for system in systems:
        yield [bold(system["urn"]), dim(f"  {counted(len(system['placeholders']), 'placeholder')}")]
        for spot in system["placeholders"]:
            apart = spot | {"masked": spot["masked"] - spot["recoverable"]}
            kinds = ("clear", "possible", "recoverable", "masked")
            counts = [f"{apart[kind]} {kind}" for kind in kinds if apart[kind]]
            passing = f"  {', '.join(spot['labels'])}: {', '.join(counts)}" if counts else ""
            yield [f"  {spot['asset']['urn']}", warning(passing)]
            for suggestion in spot.get("suggestions", ())[:2]:
                yield dim(f"    May be {suggestion['asset']['urn']}. {suggestion['reason']}")
                for binding in suggestion["bindings"]:
                    ends = " ".join(quote(binding[end]) for end in ("alias", "canonical"))
                    flag = " --pattern" if binding["pattern"] else ""
                    yield ["      ", Span(f"headwater alias add {ends}{flag}", Style.CODE)]


def lead_list(leads: list[Json]) -> Iterator[Line]:
    if not leads:
        yield "No leads."
        return
    for lead in leads:
        yield bold(f"{lead['overlap']:.0%} of the sampled values are shared")
        yield from (f"  {lead[end]['urn']}" for end in ("asset", "other"))
    yield dim("None is lineage until you say so: headwater leads accept ORIGINAL COPY")


def pattern_list(patterns: list[Json]) -> Iterator[Line]:
    if not patterns:
        yield "No patterns: add one with `headwater label define`."
        return
    rows = [(p["label"], p["columnName"] or "-", p["values"] or "-") for p in patterns]
    yield from table(("LABEL", "COLUMN NAME", "VALUES"), rows)


def _grounds(label: Json) -> str:
    found, parts = label["detection"], []
    is_whole = "asset" in label and not Urn.parse(label["asset"]["urn"]).column
    if label["origin"] == "INHERITED":
        hidden = (
            f" ({', '.join(label['masks']).lower().replace('_', ' ')})" if label["masks"] else ""
        )
        start, hops = short(label["path"][0]["from"]), counted(len(label["path"]), "hop")
        parts.append(f"from {start}, {hops} up{hidden}")
    elif label["origin"] == "DECLARED":
        parts.append(f"declared by {label['ruling']['author']}")
    elif found["evidence"] == "NAME" and (found["paths"] or (is_whole and found["places"])):
        parts.append("by a key's name")
    elif found["evidence"] == "NAME":
        parts.append("in its own name" if is_whole else "by the column's name")
    if found and found["evidence"] == "VALUES" and not found["counted"]:
        example = f", such as {found['example']}" if found["example"] else ""
        share = f"{found['matches']:,} of {found['valuesExamined']:,}"
        places = f" ({', '.join(found['places'])})" if found["places"] else ""
        parts.append(f"in {share} {'lines' if is_whole else 'examined values'}{example}{places}")
    if found and found["paths"]:
        parts.append(f"at {', '.join(found['paths'])}")
    if count := label["fullCount"]:
        counted_at = local_time(count["countedAt"])
        parts.append(f"in {count['matches']:,} of all {count['rows']:,} rows, counted {counted_at}")
    if label["contradictsMask"]:
        parts.append("although its SQL masks it")
    return "; ".join(parts)
