"""What a table's options say about where its rows are kept."""

import re
from collections.abc import Sequence

from headwater_analysis.sql.syntax.tokens import STRING, Tokens

_SELF_DESCRIBING = frozenset({"PARQUET", "ORC", "AVRO", "DELTA", "ICEBERG", "JSON"})
#: Hive's own words for them, and the classes that read them.
_HIVE_FORMAT = re.compile(r"(PARQUET|ORC|AVRO|JSON)FILE|[\w.]+\.(PARQUET|ORC|AVRO|JSON)\w*SERDE")
_PATH_OPTIONS = frozenset({"LOCATION", "PATH", "URIS", "EXTERNAL_LOCATION", "FILENAME"})
#: Engines that fill a table from a remote one, or from a queue.
_REMOTE_ENGINES = frozenset({"DISTRIBUTED", "KAFKA", "MYSQL", "POSTGRESQL", "MERGE", "FEDERATED"})


def is_self_describing(word: str) -> bool:
    word = word.upper()
    is_hives = _HIVE_FORMAT.fullmatch(word) is not None
    return word in _SELF_DESCRIBING or word.endswith("DELIMITED_JSON") or is_hives


def is_remote(options: Tokens, modifiers: Sequence[str]) -> bool:
    engine = options.find("ENGINE", start=0)
    if engine is not None:
        return options.word(options.past(engine + 1, "=")) in _REMOTE_ENGINES
    return "FOREIGN" in modifiers or options.has(0, "USING", "JDBC")


def paths_in(options: Tokens, external: bool) -> list[str]:
    """List the paths of an external table's files."""
    for index, word in enumerate(options.words):
        is_engine = word in ("S3", "URL", "HDFS") and options.has(index + 1, "(", STRING)
        is_key = word == STRING and options.word(index + 1) in (STRING, "=")
        if is_key and options.items[index].text.lower() == "path":
            word = "PATH"
        if word not in _PATH_OPTIONS and not is_engine:
            continue
        options.at = index + 1
        options.take("=")
        if not is_engine and options.peek() in ("[", "("):
            end = options.closing(options.at)
            return [
                options.items[i].text for i in range(options.at, end) if options.words[i] == STRING
            ]
        options.take("(")
        if options.peek() == STRING or (external and options.peek().startswith("@")):
            return [options.take_path()]
    return []
