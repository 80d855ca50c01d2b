"""From the names in records and in SQL to canonical URNs."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from pathlib import Path

from headwater_analysis.detection.pseudonyms import Pseudonyms
from headwater_analysis.sql import RESULT, ColumnName, Location, Relation, TableName
from headwater_analysis.sql.patterns import is_private
from headwater_graph.common.credentials import split_credentials
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.aliases import AliasRule, AliasRules
from headwater_graph.model.facts import Fact, Statement, Unreadable
from headwater_graph.model.platforms import UNPLACED_SQL, platform_of, platform_of_dialect
from headwater_graph.model.records import ScriptRecord
from headwater_graph.model.urn import MAX_URN_BYTES, Urn, is_urn
from headwater_graph.model.vocabulary import Direction
from headwater_workers.resolve.datasets import dataset_or_itself

_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_SETTING = re.compile(r"(\w+)\s*=\s*'?([^\s']+)")


class Names:
    """Applies aliases for one unit, and remembers each system that its names passed through."""

    def __init__(
        self, rules: AliasRules, pseudonyms: Pseudonyms, unforced: Collection[AliasRule] = ()
    ) -> None:
        self._rules = rules
        self._unforced = unforced
        self._pseudonyms = pseudonyms
        self._canonical: dict[Urn, Urn] = {}
        self.systems: set[str] = set()

    def canonical(self, urn: Urn) -> Urn:
        if urn not in self._canonical:
            # Records are blanked already, but a path in SQL may lead through a link.
            chain = self._rules.chain(self._pseudonyms.urn(urn))
            self.systems.update(str(top) for name in chain for top in (name.system, name.database))
            self._canonical[urn] = _storable(chain[-1])
        return self._canonical[urn]

    def gap_if_joined(self, start: Urn, end: Urn, statement: Statement | None) -> Iterator[Fact]:
        """For lineage whose ends have one canonical name: a gap, if an alias hides it unasked."""
        if start == end or not self._unforced:
            return
        meant = AliasRules(rule for rule in self._rules if rule not in self._unforced)
        start, end = (meant.canonical(self._pseudonyms.urn(urn)) for urn in (start, end))
        if start != end:
            detail = (
                f"{start} feeds {end}, but an alias makes them one asset. Remove the alias. "
                "If they really are one, add it again with `--force`."
            )
            yield Unreadable(self.canonical(end), Direction.UPSTREAM, detail, statement)

    def column(self, table: Urn, name: str) -> Urn:
        """Name a column of a table that is canonical already. No alias renames a column."""
        return _column(table, self._pseudonyms.name(name))


class ScriptNames:
    """What the tables and files in one script's SQL are called in the graph."""

    def __init__(
        self,
        script: ScriptRecord,
        names: Names,
        dataset_type: Callable[[Urn], str | None],
        spelled: Callable[[Urn], Urn] = lambda table: table,
    ) -> None:
        self._script = script
        self._spelled = spelled
        self._dataset_type = dataset_type
        self._names = names
        self._relations: dict[Relation, Urn] = {}
        # Such a system has no rule for case of its own, so the dialect's applies.
        unplaced = script.database.rules is UNPLACED_SQL
        self._case = platform_of_dialect(script.dialect) if unplaced else UNPLACED_SQL

    def relation(self, relation: Relation) -> Urn:
        if relation == RESULT and self._script.fills:
            return self._names.canonical(self._script.fills)
        if relation not in self._relations:
            urn = self._names.canonical(self.reported(relation))
            if (spelled := self._spelled(urn)) != urn:
                urn = self._names.canonical(spelled)
            self._relations[relation] = dataset_or_itself(urn, self._dataset_type)
        return self._relations[relation]

    def reported(self, relation: Relation) -> Urn:
        """Its name before aliases."""
        if relation == RESULT and self._script.fills:
            return self._script.fills
        urn = self._table(relation) if isinstance(relation, TableName) else self._file(relation)
        if is_private(relation) and urn.parent:
            # One job's ${target} is not another's.
            file = "/".join(self._script.location.segments)
            folder = f"{self._script.working_directory or ''}/".lstrip("/")
            return urn.parent.child(f"{urn.name} in {file.removeprefix(folder)}")
        return urn

    def column(self, column: ColumnName) -> Urn:
        return self._names.column(self.relation(column.relation), self.spelling(column))

    def spelling(self, column: ColumnName) -> str:
        folds = self._case.folds_columns and self.relation(column.relation).rules is UNPLACED_SQL
        return column.name.lower() if folds else column.name

    def _table(self, table: TableName) -> Urn:
        if table.attached is not None:
            database = self._attached(table.attached, table.attached_platform)
            two_levels = database.rules.table_depth == 2
            return database.child(*table.parts[2 if two_levels else 1 :])
        parts = [part.lower() for part in table.parts] if self._case.folds_tables else table.parts
        return self._script.database.system.child(*parts)

    def _attached(self, written: str, scheme: str | None) -> Urn:
        platform = platform_of(scheme or self._script.dialect or "duckdb")
        if is_urn(written) and not platform.on_disk:
            return Urn.parse(split_credentials(written)[0].partition("?")[0])
        settings = dict(_SETTING.findall(written))
        database = settings.get("dbname") or settings.get("database")
        if not platform.on_disk and database and "host" in settings:
            return Urn.of(
                platform.scheme, f"{settings['host']}:{settings.get('port', '')}", database
            )
        path = self._local_path(written)
        if platform.on_disk and path and not is_urn(written) and ":" not in written:
            return Urn.of_database_file(platform.scheme, path)
        # In memory, or found through an environment that we cannot see.
        return Urn.of(UNPLACED_SQL.scheme, str(self._script.location), written or "memory")

    def _file(self, location: Location) -> Urn:
        written, database = location.path, self._script.database
        if database.platform == "databricks" and written.startswith(("dbfs:/", "/")):
            return Urn.of_dbfs(database.authority, written)
        if is_urn(written):
            scheme, _, rest = written.partition("://")
            web = scheme.lower() in ("http", "https")
            if web:
                return Urn.parse(written.partition("?")[0].partition("#")[0])
            if scheme.lower() != "file" or not rest.startswith("/"):
                # An object's key is not percent-encoded, and Azure has its container before an @.
                authority, *segments = rest.split("/")
                account, _, host = authority.rpartition("@")
                return Urn.of(
                    scheme, host if ":" in account else authority, *filter(None, segments)
                )
            written = rest
        if written.startswith("@"):
            return self._stage(written)
        here = location.on_client or database.is_local
        if _WINDOWS_PATH.match(written):
            written = "/" + written.replace("\\", "/").lstrip("/")
        # A server reads a relative path against a folder of its own, which we do not know.
        known_base = location.on_client or database.rules.on_disk or written.startswith("/")
        if here and known_base and (path := self._local_path(written)):
            return Urn.of_file(path)
        segments = [part for part in posixpath.normpath(written).split("/") if part]
        relative = [] if written.startswith("/") else ["."]
        return Urn.of("file", "" if here else database.host, *relative, *segments)

    def _stage(self, written: str) -> Urn:
        """Snowflake's `@database.schema.stage/path` lies in its schema, marked by the @."""
        name, *path = written[1:].split("/")
        parts = [p.strip('"') if p.startswith('"') else p.upper() for p in name.split(".")]
        defaults = (*self._script.database.segments[:1], *self._script.search_path[:1])
        qualifiers = [*defaults[: 3 - len(parts)], *parts[:-1]]
        return self._script.database.system.child(*qualifiers, f"@{parts[-1]}", *filter(None, path))

    def _local_path(self, written: str) -> Path | None:
        if "\0" in written or written.startswith("~"):
            return None
        if written.startswith("/"):
            return Path(written)
        base = self._script.working_directory
        return None if base is None else Path(base, written)


@lru_cache(maxsize=20_000)
def _column(table: Urn, name: str) -> Urn:
    return _storable(table.with_column(name))


def _storable(urn: Urn) -> Urn:
    length = len(urn.authority) + len(urn.column or "") + sum(map(len, urn.segments))
    # Escaping makes a character at most 12 bytes long, so most names need no closer look.
    if length * 12 + 100 > MAX_URN_BYTES and len(str(urn).encode()) > MAX_URN_BYTES:
        raise InvalidInput(
            f"A name that starts {str(urn)[:80]} is over {MAX_URN_BYTES} bytes long."
        )
    return urn
