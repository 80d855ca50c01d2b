"""Cases, their edges and uploads, and the audit log."""

from collections.abc import Iterator
from itertools import groupby

from headwater.cli.lists import rest_of
from headwater.cli.text import Line, Span, Style, bold, dim, local_time, one_line, table, warning
from headwater.client import Json

_MOST_MATCHES = 10


def case_list(cases: Json) -> Iterator[Line]:
    if not cases["nodes"]:
        yield "No cases: open one with `headwater case create TITLE`."
        return
    rows = [
        (c["id"], _word(c["status"]), _word(c["severity"]), c["assignee"] or "-", c["title"])
        for c in cases["nodes"]
    ]
    yield from table(("ID", "STATUS", "SEVERITY", "ASSIGNEE", "TITLE"), rows)
    yield from rest_of(cases)


def case_heading(case: Json) -> Iterator[Line]:
    yield [bold(case["title"]), dim(f"  {case['id']}")]
    fields = {
        "Status": _word(case["status"]),
        "Severity": case["severity"] and _word(case["severity"]),
        "Assignee": case["assignee"],
        "Opened": f"{local_time(case['createdAt'])} by {case['author']}",
        "Version": str(case["version"]),
        "Only for": case["restricted"] and ", ".join(case["members"]),
        "Conclusion": one_line(case["conclusion"] or ""),
    }
    yield from ([dim(f"{name:<12}"), value] for name, value in fields.items() if value)


def case_details(case: Json) -> Iterator[Line]:
    yield from case_heading(case)
    gone = set(case["graph"]["gone"])
    sections: dict[str, list[Line]] = {
        "Assets": [
            [f"  {asset['urn']}", *_remark("GONE" if asset["urn"] in gone else "UNCHANGED")]
            for asset in case["graph"]["assets"]
        ]
    }
    evidence = sorted(case["evidence"], key=lambda each: each["relationship"]["class"])
    successors = {
        e["id"] for each in evidence if each["status"] == "CHANGED" for e in each["today"]
    }

    def status(each: Json) -> str:
        succeeds = each["status"] == "NEW" and each["relationship"]["id"] in successors
        return "as it is now" if succeeds else str(each["status"])

    for name, group in groupby(evidence, lambda each: each["relationship"]["class"]):
        sections[_word(name).capitalize()] = [
            line for each in group for line in edge_lines(each["relationship"], status(each))
        ]
    sections["Labels as they were pinned"] = [_pinned_label(each) for each in case["pinnedLabels"]]
    sections["Gaps"] = [[f"  {g['asset']['urn']}  ", dim(g["detail"])] for g in case["gaps"]]
    sections["Uploads"] = [line for each in case["uploads"] for line in upload_lines(each)]
    sections["Hypotheses"] = [line for each in case["hypotheses"] for line in _hypothesis(each)]
    sections["Notes"] = [
        [f"  {one_line(n['text'])}", dim(f"  {n['author']}, {local_time(n['createdAt'])}")]
        for n in case["notes"]
    ]
    for title, lines in sections.items():
        if lines:
            yield from ("", bold(title), *lines)


def edge_lines(edge: Json, status: str = "UNCHANGED") -> Iterator[Line]:
    marks = [warning(" (M)")] if edge["manual"] else []
    if edge["tentative"]:
        marks.append(warning(" (tentative)"))
    marks += _remark(status)
    yield f"  {edge['from']['urn']}"
    yield [f"  → {edge['to']['urn']}", *marks]
    who = edge["author"] or edge["source"]["name"]
    version = f"version {edge['version']}" if edge["version"] and not edge["retiredAt"] else None
    facts = filter(
        None, (edge["derivation"] or edge["kind"], edge["method"], who, edge["id"], version)
    )
    said = one_line(edge["expression"] or edge["note"] or "")
    yield ["      ", Span(said and f"{said}  ", Style.CODE), dim(f"[{' · '.join(facts)}]")]


def edges_that_everyone_sees(case_id: str, graph: Json) -> Iterator[Line]:
    """List the confirmed edges drawn in a case, which restricting it does not hide."""
    public = [
        edge
        for group in graph["groups"]
        for edge in group["relationships"]
        if edge["case"] == {"id": case_id}
        and not (edge["tentative"] or edge["retiredAt"] or edge["standsFor"])
    ]
    if public:
        yield warning(
            "Everyone still sees these edges, which were drawn in the case. "
            "`headwater case redraw EDGE --tentative` keeps one to the case."
        )
    for edge in public:
        yield from edge_lines(edge)


def upload_lines(upload: Json) -> Iterator[Line]:
    yield [
        "  ",
        bold(upload["fileName"]),
        dim(f"  {upload['size']:,} bytes, SHA-256 {upload['sha256']}"),
    ]
    for match in upload["matchingFiles"]:
        likeness = "Identical to" if match["identical"] else "The same columns as"
        yield [f"    {likeness} {match['asset']['urn']}", *_remark(match["status"])]
    for column in upload["columns"]:
        matches = [each for each in upload["matchingColumns"] if each["column"] == column["name"]]
        if column["labels"] or matches:
            yield [f"    {column['name']}  ", Span(", ".join(column["labels"]), Style.BAD)]
        for match in matches[:_MOST_MATCHES]:
            shared = f"      {match['overlap']:.0%} shared with {match['asset']['urn']}"
            yield [shared, *_remark(match["status"])]
        if len(matches) > _MOST_MATCHES:
            yield dim(f"      and {len(matches) - _MOST_MATCHES} more: see --json.")
    if upload["unexamined"]:
        yield warning(f"    It was not examined whole. {upload['unexamined']}")
    if not upload["examined"]:
        yield warning("    It has not been read: its job failed, or is still under way.")
    elif not upload["matchingFiles"] and not upload["matchingColumns"]:
        yield "    It matches nothing that was scanned. To match, a column needs 8 distinct values."


def audit_list(entries: Json) -> Iterator[Line]:
    rows = [
        (str(e["number"]), local_time(e["at"]), e["actor"] or "-", e["action"] or "-", _details(e))
        for e in entries["nodes"]
    ]
    yield from table(("NO.", "AT", "BY", "ACTION", "DETAILS"), rows)
    yield from rest_of(entries)


def _details(entry: Json) -> str:
    if entry["withheld"]:
        return "(in a restricted case)"
    details = {"case": entry["caseId"], **entry["details"]}
    return one_line("; ".join(f"{k}: {v}" for k, v in details.items() if v is not None))


def _hypothesis(hypothesis: Json) -> Iterator[Line]:
    yield [
        f"  {one_line(hypothesis['text'])}",
        dim(f"  {_word(hypothesis['status'])}, {hypothesis['id']}"),
    ]
    for ground in hypothesis["grounds"]:
        yield [dim(f"    {_word(ground['stance']):<8}"), one_line(ground["text"])]


def _pinned_label(label: Json) -> Line:
    then, today = _word(label["visibility"]), _word(label["today"] or "gone")
    since = [] if today == then else [warning(f" (today {today})")]
    return [f"  {label['urn']}  {label['name']}, {then}", *since]


def _remark(status: str) -> list[Span]:
    return [] if status == "UNCHANGED" else [Span(f" ({status.lower()})", Style.BAD)]


def _word(value: str | None) -> str:
    return (value or "-").lower().replace("_", " ")
