"""A whole trace: the tree, its origins, indirect dependencies, gaps and SQL."""

from collections import defaultdict
from collections.abc import Iterator

from headwater.cli.lineage.trace_tree import Tree
from headwater.cli.lineage.trace_wording import TraceWording
from headwater.cli.sensitive.coverage import unexamined
from headwater.cli.text import (
    Line,
    Span,
    Style,
    bold,
    cells,
    counted,
    dim,
    local_time,
    one_line,
    side_by_side,
    warning,
    wrapped,
)
from headwater.client import Json


def trace_report(
    trace: Json, *, downstream: bool = False, with_sql: bool = False, width: int | None = None
) -> Iterator[Line]:
    terms = TraceWording(trace, with_sql=with_sql)
    tree = Tree(trace, downstream, terms, width)
    side = "Downstream" if downstream else "Upstream"
    if trace["assets"]:
        hops = counted(max(tree.distances.values()), "hop")
        yield [bold(side), f": {counted(len(trace['assets']), 'asset')}, up to {hops} away"]
    elif trace["truncated"] or trace.get("leftOut"):
        yield [bold(side), ": not followed"]
    else:
        yield [bold(side), f": nothing is known to {'read' if downstream else 'feed'} it"]
    yield ""
    yield from tree.lines()
    # The statements come last, when the other sections have cited theirs.
    for section in (_leaks, _origins, _indirect, _duplicates, _gaps, _statements):
        if lines := list(section(trace, terms, width)):
            yield ""
            yield from lines
    if left_out := trace.get("leftOut"):
        yield ""
        yield warning(f"Left out, as you asked: {counted(left_out, 'edge')}.")
    if trace["truncated"]:
        yield ""
        yield warning("This trace was cut short: raise --depth or --limit to see the rest.")


def _leaks(trace: Json, terms: TraceWording, width: int | None) -> Iterator[Line]:
    if trace.get("leaks"):
        yield [bold("Sensitive data"), dim("  the furthest upstream column that holds it")]
    for leak in trace.get("leaks", ()):
        name = Span(terms.name(leak["asset"]["urn"]), Style.BAD)
        doubt = dim("" if leak["certain"] else "it may start further up")
        yield from side_by_side(
            [f"  {leak['label']['name']} comes from ", name], "    ", doubt, width
        )


def _duplicates(trace: Json, terms: TraceWording, width: int | None) -> Iterator[Line]:
    if trace.get("duplicates"):
        yield [bold("Duplicates"), dim("  the same content in two places")]
    for edge in trace.get("duplicates", ()):
        yield from side_by_side(
            f"  {edge['from']['urn']}", "    ", Span(f"= {edge['to']['urn']}"), width, gap=" "
        )


def _origins(trace: Json, terms: TraceWording, width: int | None) -> Iterator[Line]:
    by_evidence: dict[tuple[Span, ...], list[str]] = defaultdict(list)
    for check in trace["originChecks"]:
        by_evidence[tuple(_what_was_checked(check))].append(check["asset"]["urn"])
    if by_evidence:
        yield [bold("Origins"), dim("  nothing that was scanned feeds them")]
    for evidence, urns in by_evidence.items():
        for urn in urns:
            name = terms.name(urn)
            in_full = dim("" if name == urn else urn)
            yield from side_by_side(["  ", Span(name, Style.GOOD)], "    ", in_full, width)
        for sentence in evidence:
            yield from wrapped("    ", sentence, width)


def _what_was_checked(check: Json) -> Iterator[Span]:
    for checked in check["sources"]:
        history = ", with query history" if checked["queryHistory"] else ""
        scanned = f", scanned {local_time(checked['scannedAt'])}" if checked["scannedAt"] else ""
        yield Span(f"Checked {checked['source']['name']}{scanned}{history}.")
        if (refresh := checked["source"]["refresh"])["stale"]:
            yield warning(f"That source is stale. {refresh['reason']}")
        if unreadable := checked["unreadableStatements"]:
            what = counted(unreadable, "statement or file", "statements or files")
            yield warning(f"{what} there could not be read.")
    if not check["queryHistory"]:
        yield Span("No query history was read, so a write from elsewhere would not show.")
    if "coverage" in check:
        yield unexamined(check["coverage"])


def _indirect(trace: Json, terms: TraceWording, width: int | None) -> Iterator[Line]:
    groups: dict[tuple[str, str], list[Json]] = defaultdict(list)
    for edge in trace["indirect"]:
        groups[edge["to"]["urn"], " · ".join(terms.evidence(edge))].append(edge)
    if groups:
        yield [bold("Indirect dependencies"), dim("  they decide the rows, not the values")]
    for (table, evidence), edges in groups.items():
        yield from side_by_side(f"  {terms.name(table)}", "    ", dim(f"[{evidence}]"), width)
        uses = {(edge["derivation"] or "", edge["from"]["urn"], _condition(edge)) for edge in edges}
        for derivation, column, condition in sorted(uses):
            start: Line = [dim(f"    {derivation:<9} "), terms.name(column)]
            yield from side_by_side(start, " " * 16, Span(condition, Style.CODE), width)


def _condition(edge: Json) -> str:
    """The edge's expression, unless that only names the column again."""
    expression = one_line(edge["expression"] or "")
    *qualifiers, last = (part.strip('"`[]') for part in expression.lower().split("."))
    is_name = last == edge["from"]["name"].lower() and all(map(str.isidentifier, qualifiers))
    return "" if is_name else expression


def _gaps(trace: Json, terms: TraceWording, width: int | None) -> Iterator[Line]:
    if trace["gaps"]:
        yield [bold("Gaps"), dim("  the trace may have missed something here")]
    elif trace["assets"] and not trace["truncated"]:
        yield [bold("Gaps"), dim("  none")]
    for gap in trace["gaps"]:
        urn = gap["asset"]["urn"]
        # The URN tells which system is left to scan.
        name = urn if gap["reason"] == "NOT_SCANNED" else terms.name(urn)
        facts = [gap["reason"], gap["source"] and gap["source"]["name"], *terms.citation(gap)]
        reason = dim(f"[{' · '.join(filter(None, facts))}]")
        yield from side_by_side(["  ", warning(name)], "    ", reason, width)
        yield from wrapped("    ", Span(gap["detail"]), width)


def _statements(trace: Json, terms: TraceWording, width: int | None) -> Iterator[Line]:
    for sql, (number, defined_in) in terms.statements.items():
        if number > 1:
            yield ""
        yield from side_by_side(bold(f"SQL {number}"), "  ", dim(defined_in or ""), width)
        for line in sql.strip("\r\n").replace("\r\n", "\n").split("\n"):
            code = Span(line.expandtabs(4), Style.CODE)
            if width is None or cells(code) + 2 <= width:
                yield ["  ", code]
            else:
                indent = len(code.text) - len(code.text.lstrip())
                yield from wrapped(" " * (indent + 2), code, width)
