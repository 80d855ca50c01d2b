"""A scan's records, as sets of tuples that a test can compare."""

from dataclasses import dataclass
from pathlib import Path

from headwater_analysis.sql import Defaults, Shape, TableName, analyse_script
from headwater_connectors.kit.base import Target
from headwater_graph.model.records import (
    AssetRecord,
    GapRecord,
    Notice,
    Record,
    RelationshipRecord,
    ScriptRecord,
    Unread,
)
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import RelationshipClass
from headwater_workers.scan.connecting import connector_kind


def short(urn: Urn) -> str:
    """The name below the database."""
    return "/".join(urn.segments[1:]) + (f"#{urn.column}" if urn.column else "")


@dataclass(frozen=True)
class Scanned:
    records: list[Record]

    def of(self, kind):
        return [record for record in self.records if isinstance(record, kind)]

    @property
    def platforms(self) -> set[str]:
        """Those of its assets, apart from the files that any folder has."""
        return {record.urn.platform for record in self.of(AssetRecord)} - {"file"}

    @property
    def assets(self) -> dict[str, AssetRecord]:
        return {short(r.urn): r for r in self.of(AssetRecord) if len(r.urn.segments) > 1}

    @property
    def scripts(self) -> dict[str, ScriptRecord]:
        scripts = {short(record.location): record for record in self.of(ScriptRecord)}
        assert len(scripts) == len(self.of(ScriptRecord)), "two scripts share a location"
        return scripts

    @property
    def gaps(self) -> set[str]:
        return {short(record.urn) for record in self.of(GapRecord)}

    @property
    def unread(self) -> set[str]:
        return {short(record.urn) for record in self.of(Unread)}

    @property
    def warnings(self) -> str:
        return "\n".join(record.message for record in self.of(Notice | Unread))

    @property
    def lineage(self) -> list[RelationshipRecord]:
        return self._relationships(RelationshipClass.LINEAGE)

    @property
    def foreign_keys(self) -> set[tuple]:
        return {
            (short(key.from_urn), short(key.to_urn), pairs(key))
            for key in self._relationships(RelationshipClass.FOREIGN_KEY)
        }

    def lookup(self, relation) -> Shape | None:
        for asset in self.of(AssetRecord):
            if asset.columns and TableName(asset.urn.segments) == relation:
                return Shape(tuple(column.name for column in asset.columns))
        return None

    def analysed(self, script: ScriptRecord):
        defaults = Defaults(next(iter(script.database.segments), None), script.search_path)
        lineage = analyse_script(
            script.text, dialect=script.dialect, catalog=self, defaults=defaults
        )
        return lineage.statements

    def flows(self, script: ScriptRecord) -> set[tuple[str, str]]:
        """Its column edges, each end as `table.column`."""
        return {
            (
                f"{edge.source.relation.parts[-1]}.{edge.source.name}",
                f"{write.target.parts[-1]}.{edge.target_column}",
            )
            for statement in self.analysed(script)
            for write in statement.writes
            for edge in write.direct
        }

    def columns(self, table: str) -> list[str]:
        return [column.name for column in self.assets[table].columns]

    def _relationships(self, wanted: RelationshipClass) -> list[RelationshipRecord]:
        return [r for r in self.of(RelationshipRecord) if r.relationship_class is wanted]


def pairs(relationship: RelationshipRecord) -> tuple[tuple[str, str], ...]:
    return tuple((pair.from_column, pair.to_column) for pair in relationship.columns)


def scan(address: str | Path, **target) -> Scanned:
    connector = connector_kind(str(address), None, None)
    return Scanned(list(connector(Target(str(address), **target)).scan()))


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}
