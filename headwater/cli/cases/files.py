"""Files that go into a case, and reports that come out of one."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.cases.common import CaseId
from headwater.cli.cases.render import upload_lines
from headwater.cli.failures import CHECK_FAILED
from headwater.cli.mutations import mutate
from headwater.cli.options import AsJson
from headwater.cli.output import show
from headwater.cli.sources.waiting import wait_for
from headwater.cli.text import local_time, warning
from headwater.client import Client
from headwater.jobs import JOB_FIELDS
from headwater_graph.common.digests import sealed_digest
from headwater_graph.common.errors import HeadwaterError, LimitExceeded
from headwater_graph.common.text import valid_text
from headwater_graph.model.vocabulary import ReportFormat

UPLOAD_FIELDS = """
  id fileName size sha256 author examined unexamined columns { name rowsExamined labels }
  matchingFiles { asset { urn } identical status pinnedAt }
  matchingColumns { column asset { urn } overlap status pinnedAt }
"""
_UPLOADS = f"query Uploads($id: ID!) {{ case(id: $id) {{ uploads {{ {UPLOAD_FIELDS} }} }} }}"
_RECORDED = """
query Recorded($digest: String!) {
  recordedExport(digest: $digest) { caseId format exportedBy exportedAt }
}
"""
_FORMATS = {".md": ReportFormat.MARKDOWN, ".json": ReportFormat.JSON, ".csv": ReportFormat.CSV}

File = Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False)]

app = typer.Typer()


@app.command()
def upload(case_id: CaseId, file: File, as_json: AsJson = False) -> None:
    """Upload a suspect file, and list what it matches. Only its hash and profile are kept."""
    client = Client.from_environment()
    # Asked first: a server that stops reading a request cannot always say why.
    if file.stat().st_size > (most := client.query("{ maxUploadBytes }")["maxUploadBytes"]):
        raise LimitExceeded(f"An upload may be at most {most:,} bytes long.")
    with _explaining_os_errors():
        content = base64.b64encode(file.read_bytes()).decode()
    started = mutate(
        "uploadToCase",
        f"id job {{ {JOB_FIELDS} }}",
        caseId=("ID!", case_id),
        fileName=valid_text(file.name),
        contentBase64=content,
    )
    wait_for(client, started["job"], "Scanning")
    uploads = client.query(_UPLOADS, id=case_id)["case"]["uploads"]
    [found] = [each for each in uploads if each["id"] == started["id"]]
    show(found, upload_lines(found), as_json)


@app.command()
def export(
    case_id: CaseId,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", dir_okay=False)
    ] = None,
    wanted: Annotated[
        ReportFormat | None,
        typer.Option("--format", case_sensitive=False, help="By default the file's, or HTML."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the case's report to a file."""
    wanted = wanted or _FORMATS.get(output.suffix.lower() if output else "", ReportFormat.HTML)
    report = mutate(
        "exportCase",
        "fileName content digest",
        caseId=("ID!", case_id),
        format=("ReportFormat!", wanted),
    )
    path = output or Path(Path(report["fileName"]).name)
    with _explaining_os_errors():
        path.write_bytes(report["content"].encode())
    written = {"file": str(path), "digest": report["digest"]}
    show(written, ["Wrote {file}, with the digest sha256:{digest}.".format(**written)], as_json)


@app.command()
def verify(file: File, as_json: AsJson = False) -> None:
    """Check that a report is unaltered, and that this server made it. Exits with 3 if not."""
    with _explaining_os_errors():
        digest = sealed_digest(file.read_bytes())
    record = digest and Client.from_environment().query(_RECORDED, digest=digest)["recordedExport"]
    result = {"verified": bool(record), "digest": digest, "recordedExport": record}
    if not record:
        fault = (
            "this server knows of no such export that you may see"
            if digest
            else "it has been altered, or is not a report"
        )
        show(result, [warning(f"Not verified: {fault}.")], as_json)
        raise typer.Exit(CHECK_FAILED)
    who, when = record["exportedBy"], local_time(record["exportedAt"])
    show(result, [f"Verified: it is as {who} exported it at {when}."], as_json)


@contextmanager
def _explaining_os_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HeadwaterError(f"Cannot use {error.filename} ({error.strerror}).") from None
