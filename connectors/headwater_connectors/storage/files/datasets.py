"""Folders whose files are the parts of one table."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from headwater_connectors.kit.formats.file_names import PART_NAME
from headwater_connectors.kit.formats.naming import safe_names
from headwater_connectors.kit.formats.pieces import Fields, FileType, Layout, LeftOut, Passage, Rows
from headwater_connectors.kit.formats.readers import Done, Event, Failure
from headwater_connectors.kit.formats.settings import FileLimits
from headwater_connectors.kit.wording import printable, without_values
from headwater_connectors.storage.files.stores import StoredFile
from headwater_graph.model.records import ColumnRecord

Folder = tuple[str, ...]

#: Begins the native type of a dataset whose parts lie in `key=value` folders.
PARTITIONED = "partitioned "

_PARTITION = re.compile(r"([^=]+)=(.*)", re.DOTALL)
_NULL_PARTITIONS = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")
_BOOKKEEPING = frozenset({"_delta_log", "_temporary", "_spark_metadata"})


def group(files: Iterable[StoredFile]) -> tuple[list[StoredFile], dict[Folder, list[StoredFile]]]:
    """Sort files into those that stand alone, and the parts of each dataset."""
    datasets: dict[Folder, list[StoredFile]] = defaultdict(list)
    folders: dict[Folder, list[StoredFile]] = defaultdict(list)
    for file in files:
        folder = file.path[:-1]
        depth = next((at for at, name in enumerate(folder) if _PARTITION.fullmatch(name)), None)
        if _BOOKKEEPING.intersection(folder):
            # These are no rows of the table, though they can quote some.
            folders[folder].append(replace(file, is_plain=True))
        elif depth is None or any(name.startswith(".") for name in folder):
            folders[folder].append(file)
        elif file.format:
            datasets[folder[:depth]].append(file)
        elif file.path[-1].startswith(("_", ".")):
            # The markers and checksums that are written beside parts.
            datasets[folder[:depth]].append(replace(file, is_plain=True))
        else:
            folders[folder].append(file)
    alone = []
    for folder, members in folders.items():
        parts = [file for file in members if _is_part(file)]
        others = [file for file in members if not _is_part(file)]
        if _are_one_output(parts) and not any(f.format and f.format.is_certain for f in others):
            datasets[folder] += parts
            members = others
        alone += members
    return alone, dict(datasets)


def _is_part(file: StoredFile) -> bool:
    return bool(file.format and not file.is_plain and PART_NAME.match(file.path[-1]))


def _are_one_output(parts: Sequence[StoredFile]) -> bool:
    formats = {part.format for part in parts}
    names = [part.path[-1] for part in parts]
    # data_2025.csv and data_2026.csv are named by a person.
    counted = any(not name.startswith("data_") or re.match(r"data_0[._]", name) for name in names)
    return len(formats) == 1 and counted


def read_parts(folder: Folder, parts: Sequence[StoredFile], limits: FileLimits) -> Iterator[Event]:
    """Read the parts as one file, with partition columns last and sorted, as in DuckDB."""
    partitions = [_partition(part.path[len(folder) : -1]) for part in parts]
    keys = sorted({key for partition in partitions for key in partition})
    key_names = dict(zip(keys, safe_names(keys, "partition"), strict=True))
    layouts: list[Layout] = []
    types: set[str] = set()
    digests: list[str | None] = []
    for part, partition in zip(parts, partitions, strict=True):
        name = printable(without_values("/" + "/".join(part.path[len(folder) :])))[1:]
        file_type = ""
        for at, piece in part.read(limits):
            if isinstance(piece, Rows):
                fixed = {key_names[key]: [value] * piece.count for key, value in partition.items()}
                yield (), Rows(piece.count, {**fixed, **piece.columns})
            elif isinstance(piece, Passage):
                yield (), Passage(piece.text, "a part of it")
            elif isinstance(piece, Fields):
                yield (), piece
            elif isinstance(piece, LeftOut | Failure):
                yield (), replace(piece, cause=f"in its part {name}, {piece.cause}")
            elif isinstance(piece, FileType):
                file_type = piece.name
            elif isinstance(piece, Layout) and piece.columns:
                layouts.append(piece)
                types.add(file_type)
            elif isinstance(piece, Done) and not at and part.size and part.format:
                # Writers put a random number into the parts' own names.
                digests.append(piece.digest and ascii((part.path[len(folder) : -1], piece.digest)))
    yield (), FileType((PARTITIONED if keys else "") + " and ".join(sorted(types) or ["files"]))
    yield (), _merged(layouts, key_names.values())
    joined = "".join(sorted(filter(None, digests)))
    yield (), Done(hashlib.sha256(joined.encode()).hexdigest() if all(digests) else None)


def _merged(layouts: Sequence[Layout], partition_columns: Iterable[str]) -> Layout:
    # By their keys, since that is how the parts' values were put together.
    columns = {k: replace(c, name=k) for layout in layouts for k, c in layout.columns.items()}
    for name in partition_columns:
        columns.setdefault(name, ColumnRecord(name, description="Partition column"))
    shapes = {tuple(layout.columns) for layout in layouts}
    remarks = dict.fromkeys(remark for layout in layouts for remark in layout.remarks)
    return Layout(
        columns,
        columns_complete=len(shapes) == 1 and all(each.columns_complete for each in layouts),
        remarks=(*remarks, *(["its parts have different columns"] if len(shapes) > 1 else [])),
    )


def _partition(folders: Folder) -> dict[str, str | None]:
    pairs = filter(None, map(_PARTITION.fullmatch, folders))
    return {unquote(p[1]): None if p[2] in _NULL_PARTITIONS else unquote(p[2]) for p in pairs}
