"""A suspect file in a case: handing it to a worker, and the known assets that it matches."""

import hashlib
from dataclasses import dataclass

from graph_schema.credentials import seal_once
from graph_schema.errors import InvalidInput
from graph_schema.store import asset_reads, case_entries, jobs, label_reads, upload_bodies
from graph_schema.store.case_entries import Entry, EntryKind
from graph_schema.store.database import Database, Transaction
from graph_schema.store.ids import new_id
from graph_schema.store.jobs import JobKind
from graph_schema.store.snapshot import Snapshot
from graph_schema.urn import Urn
from investigation.cases.access import change_case
from investigation.columns import is_positional
from investigation.sensitive.leads import CANDIDATES, LEAST_OVERLAP, overlap

MOST_FILES = 100
_LONGEST_NAME = 255


@dataclass(frozen=True, slots=True)
class FileMatch:
    urn: Urn
    #: Otherwise it only has the same column names.
    identical: bool


@dataclass(frozen=True, slots=True)
class ColumnMatch:
    column: str
    urn: Urn
    overlap: float


def receive(
    database: Database, case_id: str, name: str, data: bytes, user: str
) -> tuple[Entry, str]:
    """Returns the upload, whose id is its job's, and the key that the job's message must carry."""
    if not data or not 0 < len(name) <= _LONGEST_NAME:
        raise InvalidInput(
            f"An upload needs content, and a name of at most {_LONGEST_NAME} letters."
        )
    upload_id = new_id()
    sealed, key = seal_once(data)
    content = {"name": name, "size": len(data), "sha256": hashlib.sha256(data).hexdigest()}

    def work(tx: Transaction) -> Entry:
        change_case(tx, case_id, user)
        jobs.create(tx, JobKind.UPLOAD, user, job_id=upload_id)
        upload_bodies.put(tx, upload_id, sealed)
        tx.about["sha256"] = content["sha256"]
        return case_entries.add(tx, upload_id, case_id, EntryKind.UPLOAD, user, content)

    return database.transact(work), key


def matching_files(snapshot: Snapshot, upload: Entry) -> list[FileMatch]:
    content = upload.content.get("content")
    identical = (
        asset_reads.with_content(snapshot, [content], MOST_FILES)[content] if content else []
    )
    columns = [column["name"].lower() for column in upload.content.get("columns", ())]
    named = [name for name in columns if not is_positional(name)]
    alike: list[Urn] = []
    if named:
        tables = {urn.table for urn in asset_reads.with_suffix(snapshot, max(named, key=len))}
        for asset in asset_reads.load(snapshot, sorted(tables - set(identical), key=str)).values():
            if asset.shown and sorted(map(str.lower, asset.shown.columns)) == sorted(columns):
                alike.append(asset.urn)
    matches = [FileMatch(urn, True) for urn in identical] + [FileMatch(urn, False) for urn in alike]
    return matches[:MOST_FILES]


def matching_columns(snapshot: Snapshot, upload: Entry) -> list[ColumnMatch]:
    columns = upload.content.get("columns", ())
    own = {column["name"]: column["fingerprint"] for column in columns if column["fingerprint"]}
    matches = [
        ColumnMatch(name, urn, share)
        for name, others in label_reads.sharing_values(snapshot, own, CANDIDATES).items()
        for urn, hashes in others
        if (share := overlap(own[name], hashes)) >= LEAST_OVERLAP
    ]
    return sorted(set(matches), key=lambda match: (-match.overlap, match.column, str(match.urn)))
