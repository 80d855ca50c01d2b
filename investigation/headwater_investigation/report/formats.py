"""The content as HTML, Markdown, JSON and CSV. In each, what people wrote stays text."""

import csv
import io
import json
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from headwater_graph.model.vocabulary import ReportFormat
from headwater_graph.store.db.database import Row
from headwater_investigation.report import picture

if TYPE_CHECKING:
    from jinja2 import Environment

_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|~#&$!]|^[-+=]|(?<=^\d)[.)]")
#: A spreadsheet takes a cell that starts so for a formula.
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
_CSV_COLUMNS = ("section", "name", "to", "state", "detail", "by", "at", "sql")


FILE_TYPES = {
    ReportFormat.HTML: ("html", "text/html"),
    ReportFormat.MARKDOWN: ("md", "text/markdown"),
    ReportFormat.JSON: ("json", "application/json"),
    ReportFormat.CSV: ("csv", "text/csv"),
}


def render(content: Row, wanted: ReportFormat) -> str:
    if wanted is ReportFormat.JSON:
        return json.dumps(content, indent=2) + "\n"
    if wanted is ReportFormat.CSV:
        text = io.StringIO()
        cells = ([_csv_cell(cell) for cell in row] for row in _csv_rows(content))
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows([_CSV_COLUMNS, *cells])
        return text.getvalue()
    statements: dict[str, int] = {}
    for edge in content["evidence"]:
        for sql in filter(None, (edge["sql"], *edge["sqlToday"])):
            statements.setdefault(sql, len(statements) + 1)
    html = wanted is ReportFormat.HTML
    return (
        _environment(html)
        .get_template(f"report.{FILE_TYPES[wanted][0]}.jinja")
        .render(
            content,
            names={asset["urn"]: asset["name"] for asset in content["assets"]},
            # The oldest pin of an edge is the one that a path goes by.
            edges={edge["id"]: edge for edge in reversed(content["evidence"])},
            statements=statements,
            picture=picture.lay_out(content) if html else None,
            box=(picture.BOX_WIDTH, picture.BOX_HEIGHT),
        )
    )


def evidence_for(edge: Row) -> str:
    if edge["manual"]:
        edited = f", last edited by {edge['editedBy']}" if edge["editedBy"] else ""
        drawn = "tentatively drawn" if edge["tentative"] else "drawn"
        return f"MANUAL (M), {drawn} by {edge['author']}{edited}"
    return f"{edge['method']}, {edge['source']}"


def likeness(match: Row) -> str:
    """Say how an upload matched an asset."""
    if match["column"]:
        return f"{match['column']} shares {match['overlap']:.0%} of its sampled values"
    return "Identical content" if match["identical"] else "The same column names"


def shortfall(entry: Row) -> str:
    """Say how many of a table's rows were examined, if any were, and why not all."""
    if entry["rowsExamined"] is None:
        return entry["reason"] or ""
    total = "an unknown number of" if entry["rows"] is None else f"{entry['rows']:,}"
    estimated = "an estimated " if entry["rowsEstimated"] else ""
    return f"{entry['rowsExamined']:,} of {estimated}{total} rows. {entry['reason'] or ''}".strip()


def details_text(details: Row) -> str:
    return "; ".join(f"{key}: {value}" for key, value in details.items() if value is not None)


@cache
def _environment(html: bool) -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    def finalize(value: object) -> object:
        if value is None:
            return ""
        return value if html or isinstance(value, _Markdown) else _markdown_text(str(value))

    environment = Environment(
        loader=PackageLoader("headwater_investigation.report", "."),
        autoescape=html,
        undefined=StrictUndefined,
        finalize=finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "raw": _Markdown,
        "fenced": _fenced,
        "evidence_for": evidence_for,
        "likeness": likeness,
        "shortfall": shortfall,
        "details_text": details_text,
    }
    return environment


class _Markdown(str):
    """Markdown that is safe as it stands."""


def _fenced(code: str, language: str = "") -> _Markdown:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", code)))
    return _Markdown(f"{fence}{language}\n{code}\n{fence}")


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(text.split()))


def _csv_cell(value: object) -> str:
    text = "" if value is None else str(value)
    return f"'{text}" if _FORMULA.match(text) else text


def _csv_rows(content: Row) -> Iterator[list[object]]:
    def row(section: str, name: object, **cells: object) -> list[object]:
        return [section, name, *(cells.get(column) for column in _CSV_COLUMNS[2:])]

    def signed(entry: Row) -> Row:
        return {"by": entry["author"], "at": entry["createdAt"]}

    case = content["case"]
    yield row("report", content["digest"], by=content["exportedBy"], at=content["exportedAt"])
    yield row(
        "case", case["title"], state=case["status"], detail=case["conclusion"], **signed(case)
    )
    for asset in content["assets"]:
        labels = "; ".join(f"{label['name']} {label['state']}" for label in asset["labels"])
        yield row("asset", asset["urn"], state=asset["state"], detail=labels)
    for e in content["evidence"]:
        detail = e["expression"] or e["note"]
        yield row(
            e["class"].lower(),
            e["from"],
            to=e["to"],
            state=e["status"],
            detail=detail,
            by=evidence_for(e),
            at=e["pinnedAt"],
            sql=e["sql"],
        )
    for each in content["pinnedLabels"]:
        detail = f"{each['label']}, today {each['today']}"
        yield row(
            "pinned label", each["urn"], state=each["state"], detail=detail, at=each["pinnedAt"]
        )
    for label in content["exposure"]:
        for place in label["places"]:
            yield row("exposure", place["urn"], state=place["state"], detail=label["label"])
        if (more := label["placeCount"] - len(label["places"])) > 0:
            yield row("exposure", f"and {more} more", detail=label["label"])
        for each in label["dismissals"]:
            state = "lapsed" if each["lapse"] else "dismissed"
            detail = " ".join(filter(None, (label["label"], each["note"], each["lapse"])))
            yield row("dismissal", each["urn"], state=state, detail=detail, **signed(each))
    for gap in content["gaps"]:
        yield row("gap", gap["urn"], state=gap["reason"], detail=gap["detail"])
    yield row("coverage", "summary", detail=content["coverage"]["summary"])
    for each in content["coverage"]["unexamined"]:
        yield row("unexamined", each["urn"], state=each["examination"], detail=shortfall(each))
    if (
        more := content["coverage"]["unexaminedCount"] - len(content["coverage"]["unexamined"])
    ) > 0:
        yield row("unexamined", f"and {more} more")
    for source in content["sources"]:
        name, stale = source["name"], source["stale"] and f"Stale: {source['stale']}"
        yield row("source", name, state=stale, detail=source["platform"], at=source["scannedAt"])
    for each in content["uploads"]:
        in_part = "examined in part" if each.get("unexamined") else None
        unread = in_part if each["examined"] else "not read"
        yield row("upload", each["name"], state=unread, detail=each["sha256"], **signed(each))
        for column in each["columns"]:
            for label in column["labels"]:
                yield row("upload label", each["name"], to=column["name"], detail=label)
        for match in each["matches"]:
            yield row(
                "upload match",
                each["name"],
                to=match["urn"],
                state=match["status"],
                detail=likeness(match),
                at=match["pinnedAt"],
            )
    for each in content["searches"]:
        yield row("search", each["lookedFor"], detail=each["summary"], **signed(each))
        for place in each["places"]:
            yield row("search place", place["name"], state=place["state"], detail=place["detail"])
    for each in content["hypotheses"]:
        yield row("hypothesis", each["text"], state=each["status"], **signed(each))
        for g in each["grounds"]:
            yield row("ground", g["text"], to=g["asset"], state=g["stance"], **signed(g))
    for note in content["notes"]:
        yield row("note", note["text"], **signed(note))
    for event in content["timeline"]:
        detail = details_text(event["details"])
        yield row("timeline", event["action"], detail=detail, by=event["actor"], at=event["at"])
