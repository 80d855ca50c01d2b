"""Scanning an uploaded file, of which only a profile is kept."""

import io
from collections.abc import Iterator
from dataclasses import asdict

from headwater_analysis.detection.blanking import blanked
from headwater_analysis.detection.pseudonyms import Pseudonyms
from headwater_connectors.kit.base import ScanError
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.examining import Examined, examine
from headwater_connectors.kit.formats.readers import read_file
from headwater_connectors.kit.formats.settings import FileLimits
from headwater_graph.common.credentials import Keyring, open_once
from headwater_graph.model.vocabulary import Examination
from headwater_graph.store.cases import case_entries, upload_bodies
from headwater_graph.store.cases.case_entries import EntryKind
from headwater_graph.store.db.database import Row
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_investigation.cases.matches import with_matches
from headwater_workers.job_run import JobRun
from headwater_workers.scan.sampling import make_detector

#: In place of a column's name, for what is found in an upload's text.
_TEXT = "(text)"


def scan_upload(run: JobRun, keyring: Keyring, key: str | None) -> None:
    database = run.database
    upload = case_entries.get(database, run.job.id, EntryKind.UPLOAD)
    sealed = upload_bodies.get(database, run.job.id)
    upload_bodies.discard(database, run.job.id)
    if upload is None or sealed is None or key is None:
        raise ScanError("The file was lost on its way to a worker: upload it again.")
    run.begin("Reading")
    data, name = open_once(sealed, key), upload.content["name"]
    found = _profile(run, keyring, Content(lambda: io.BytesIO(data), len(data), FileLimits(), name))
    found = with_matches(Snapshot.now(database), upload, found)
    database.transact(lambda tx: case_entries.amend(tx, upload, found))


def _profile(run: JobRun, keyring: Keyring, content: Content) -> Row:
    files = list(examine(run.watched(read_file(content)), "", make_detector(run, keyring)))
    whole = files[-1]
    # Everyone can read a job's error and warnings, so they must not hold the file's name.
    if whole.failure and not whole.failure.is_opaque:
        raise ScanError(f"Cannot read the upload: {whole.failure.cause}.")
    if whole.extent.examination is Examination.NOT_READ:
        raise ScanError(f"The upload was not read. {whole.extent.reason}")
    if whole.extent.reason:
        run.warn([f"The upload was not examined whole. {whole.extent.reason}"])
    pseudonyms = Pseudonyms.of(keyring)
    columns = [column for file in files for column in _columns(file, pseudonyms)]
    digest = whole.digest if columns else None
    return {
        "content": digest and keyring.digest(digest.encode()),
        "columns": columns,
        "unexamined": whole.extent.reason and blanked(whole.extent.reason),
    }


def _columns(file: Examined, pseudonyms: Pseudonyms) -> Iterator[Row]:
    member = "".join(f"{pseudonyms.name(name)}/" for path in file.inside for name in path)
    for table in file.tables:
        sheet = "" if table is file.own_table else f"{table.layout.table}."
        yield from (asdict(each) | {"name": member + sheet + each.name} for each in table.profiles)
    if file.text:
        yield asdict(file.text) | {"name": member + _TEXT}
