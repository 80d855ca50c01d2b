"""Which scanned dataset a glob or a part file in SQL stands for."""

import re
from collections.abc import Callable

from headwater_connectors.kit.formats.file_names import PART_NAME
from headwater_connectors.storage.files.datasets import PARTITIONED
from headwater_graph.model.urn import Urn

_GLOB = re.compile(r"[*?\[{]")
_FORMAT_WORDS = {"parquet": "Parquet", "csv": "SV", "tsv": "SV", "json": "JSON", "jsonl": "JSON"}


def dataset_or_itself(urn: Urn, dataset_type: Callable[[Urn], str | None]) -> Urn:
    """Return the scanned dataset that a path stands for, by `dataset_type`, or else the path."""
    if not urn.rules.holds_files or not urn.segments:
        return urn
    *folders, name = urn.segments
    top = len(folders)
    while top and _may_be_partition(folders[top - 1]):
        top -= 1
    for depth in range(top, len(urn.segments)):
        if depth > top and _GLOB.search(folders[depth - 1]):
            break
        below = urn.segments[depth:]
        if len(below) == 1 and not (_may_be_partition(name) or PART_NAME.match(name)):
            break
        folder = Urn(urn.platform, urn.authority, urn.segments[:depth])
        native_type = dataset_type(folder)
        if native_type is not None and _reaches_its_parts(below, native_type):
            return folder
    return urn


def _may_be_partition(segment: str) -> bool:
    return "=" in segment or _GLOB.search(segment) is not None


def _reaches_its_parts(below: tuple[str, ...], native_type: str) -> bool:
    """Other files can lie in a dataset's folder: `dir/*.csv` misses `dir/day=1/data_0.parquet`."""
    name = below[-1]
    suffix = name.lower().removesuffix(".gz").rpartition(".")[2]
    if _FORMAT_WORDS.get(suffix, "") not in native_type:
        return False
    if below[0] == "**" or below == ("*",):
        return True
    in_partitions = len(below) > 1 or "=" in name
    return in_partitions == native_type.startswith(PARTITIONED)
