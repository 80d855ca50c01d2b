"""What a file's name says of its format. Its content has the last word."""

import re
from enum import Enum, auto


class Format(Enum):
    CSV = auto()
    TSV = auto()
    JSON_LINES = auto()
    PARQUET = auto()
    EXCEL = auto()
    #: These two are rows only where the content proves it.
    MAYBE_TEXT = auto()
    MAYBE_JSON = auto()
    #: An archive, or another file that is kept for its data.
    OTHER_DATA = auto()

    @property
    def is_certain(self) -> bool:
        return self not in (Format.MAYBE_TEXT, Format.MAYBE_JSON, Format.OTHER_DATA)


_SUFFIXES = {
    Format.CSV: "csv psv",
    Format.TSV: "tsv tab",
    Format.JSON_LINES: "jsonl ndjson",
    Format.PARQUET: "parquet parq pq",
    Format.EXCEL: "xlsx xlsm xls",
    Format.MAYBE_TEXT: "txt dat",
    Format.MAYBE_JSON: "json",
    Format.OTHER_DATA: "7z arrow avro bz2 feather gpg lz4 ods orc pgp tar tgz xlsb xz zip zst",
}
_BY_SUFFIX = {suffix: each for each, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_COMPRESSED = re.compile(r"(?<=\.)(\w+)\.(bz2|lz4|xz|zstd?)$|\.(gz|gzip)$")
_PROSE_OR_CODE = re.compile(
    r"(?i)\.(md|rst|ya?ml|toml|ini|cfg|conf|env|lock|sql|ddl|hql|j2|py|sh|r|[jt]sx?|css|java|scala"
    r"|go|rs|rb|php|c|h|cpp|cs|tf|tmdl)$|\.log\b"
)
#: As Spark, DuckDB, Snowflake, Hive and Redshift name the parts of one output.
PART_NAME = re.compile(r"part[-._]([mr]-)?\d|data_\d+[._]|\d{6}_\d+(\.|$)|\d{4}_part_\d")


def format_of(name: str) -> Format | None:
    """Return the format that a name promises. None for one that is not named as data."""
    # Excel keeps a lock file beside an open workbook.
    if name.startswith(("~$", ".")):
        return None
    _, dot, suffix = _COMPRESSED.sub(r"\1", name.lower()).rpartition(".")
    if dot:
        return _BY_SUFFIX.get(suffix)
    return Format.CSV if PART_NAME.match(name) else None


def was_named(name: str) -> Format | None:
    """Return the format of a copy such as `feed.csv.bak`, `feed.csv~` or `.feed.csv`."""
    endings = re.findall(r"\.([a-z]+)", name.lower())
    return next(filter(None, map(_BY_SUFFIX.get, endings)), None)


def is_prose_or_code(name: str) -> bool:
    return _PROSE_OR_CODE.search(name) is not None
