"""`headwater detect`: what files hold, with no server."""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.failures import CHECK_FAILED
from headwater.cli.options import AsJson
from headwater.cli.output import show
from headwater.cli.text import Line, Span, Style, bold, counted, dim, table, warning
from headwater.client import Json
from headwater_graph.common.errors import InvalidInput

_MOST_LISTED = 50


def detect(
    paths: Annotated[list[Path], typer.Argument(help="Files or folders.", metavar="PATH...")],
    labels: Annotated[
        list[str] | None,
        typer.Option("--label", metavar="LABEL", help="Report only this. It can be repeated."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Examine every row of files for sensitive values. It needs no server."""
    # What is imported is never garbage, and numpy's threads would only spin.
    gc.disable()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from headwater.cli.sensitive.detection import examine_paths
    from headwater_analysis.detection import BUILT_IN_LABELS

    gc.freeze()
    gc.enable()

    wanted = [label.upper().replace("-", "_") for label in labels or BUILT_IN_LABELS]
    if unknown := next((label for label in wanted if label not in BUILT_IN_LABELS), None):
        raise InvalidInput(f"No label is named {unknown}; there are {', '.join(BUILT_IN_LABELS)}.")
    with _progress_bar() as show_progress:
        result = examine_paths(paths, wanted, show_progress)
    show(result, _lines(result), as_json)
    if result["findings"]:
        raise typer.Exit(CHECK_FAILED)


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    columns = ("Examining", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    # Without a thread of its own, since the processes that examine are forked from this one.
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)


def _lines(result: Json) -> Iterator[Line]:
    findings, doubts, not_read = result["findings"], result["doubts"], result["notRead"]
    if findings:
        yield from _table(findings, Style.BAD)
        yield ""
    if doubts:
        yield bold("These look like a label, but more speaks against it:")
        yield from _table(doubts, Style.WARNING)
        yield ""
    if not_read:
        yield bold("Not examined whole:")
        for entry in not_read[:_MOST_LISTED]:
            yield ["  ", entry["path"], "  ", dim(entry["reason"])]
        if (more := len(not_read) - _MOST_LISTED) > 0:
            yield f"  and {more:,} more, which --json lists."
        yield ""
    holding = counted(len({finding["path"] for finding in findings}), "file")
    found = (
        f"{counted(len(findings), 'finding')} in {holding}." if findings else "Nothing was found."
    )
    summary: list[str | Span] = [f"{found} Examined whole: {counted(result['examined'], 'file')}."]
    yield [*summary, warning(f" Not examined whole: {len(not_read):,}.")] if not_read else summary


def _table(findings: list[Json], style: Style) -> Iterator[Line]:
    rows: list[list[str | Span]] = [
        [Span(each["label"], style), _matches(each), _column(each), _place(each)]
        for each in findings
    ]
    return table(["Label", "Matches", "Column", "File"], rows)


def _matches(finding: Json) -> str:
    return "by name" if finding["evidence"] == "NAME" else f"{finding['matches']:,}"


def _column(finding: Json) -> str:
    column = ".".join(filter(None, (finding["table"], finding["column"])))
    return " at ".join(filter(None, (column, ", ".join(finding["keys"][:2])))) or "-"


def _place(finding: Json) -> str:
    # Where most of a column matches, its first rows tell nothing.
    is_throughout = finding["column"] and not 0 < finding["matches"] * 2 <= finding["rows"]
    places = "" if is_throughout else ", ".join(finding["places"][:3])
    return f"{finding['path']} ({places})" if places else str(finding["path"])
