"""What the names of stored assets become."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from headwater_analysis.detection.blanking import Edit
from headwater_analysis.detection.catalogue import Certainty, Found
from headwater_analysis.detection.pseudonyms import Pseudonyms, is_blanked
from headwater_connectors.kit.formats.file_names import Format, format_of
from headwater_connectors.kit.formats.header import passwords_in
from headwater_graph.model.urn import Urn
from headwater_graph.store.db.database import Database
from headwater_graph.store.facts.layout import asset_properties
from headwater_graph.store.migrations import rewriting
from headwater_graph.store.migrations.rewriting import Change

_WITH_GUESSED_HEADER = (Format.CSV, Format.TSV, Format.MAYBE_TEXT, Format.EXCEL)


class _WithPasswords(Pseudonyms):
    """Also blanks the passwords that were taken for a file's header, which no form gives away."""

    def __init__(self, key: bytes, passwords: set[str]) -> None:
        super().__init__(key)
        self._passwords = passwords

    def may_change(self, text: str) -> bool:
        return text in self._passwords or super().may_change(text)

    def name_edits(self, name: str, *, is_account: bool = False) -> Iterator[Edit]:
        if name in self._passwords:
            found = Found(0, len(name), "SECRET", Certainty.LIKELY)
            return iter([(0, len(name), self.pseudonym(name, found))])
        return super().name_edits(name, is_account=is_account)


@dataclass(frozen=True, slots=True)
class Renaming:
    pseudonyms: Pseudonyms
    #: The new URN of each asset that gets one.
    urns: dict[str, str]
    asset_changes: list[Change]
    #: The old URNs of the tables that get a new name, or whose columns do.
    tables: set[str]

    @classmethod
    def read(cls, database: Database) -> "Renaming":
        passwords = _passwords_in_headers(database)
        pseudonyms = _WithPasswords(database.keyring.fingerprint_key, passwords)
        renaming = cls(pseudonyms, {}, [], set())
        for asset in rewriting.nodes(database, ["Asset"]):
            old = Urn.parse(asset.properties["urn"])
            if (new := pseudonyms.urn(old)) != old:
                renaming.urns[asset.properties["urn"]] = str(new)
                renaming.asset_changes.append((asset.element, asset_properties(new)))
                renaming.tables.add(str(old.table))
        return renaming


def _passwords_in_headers(database: Database) -> set[str]:
    headers: dict[Urn, list[str]] = defaultdict(list)
    known_names: set[str] = set()
    for asset in rewriting.nodes(database, ["Asset"]):
        urn = Urn.parse(asset.properties["urn"])
        is_text = urn.segments and format_of(urn.segments[-1]) in _WITH_GUESSED_HEADER
        if is_text and urn.column and not is_blanked(urn.column):
            headers[urn.table].append(urn.column)
        elif not is_text:
            known_names.add((urn.column or urn.name).lower())
    guessed = (each for header in headers.values() for each in passwords_in(header))
    # What also names a table or its column, as `log2FC` may, would be renamed there too.
    return {each for each in guessed if each.lower() not in known_names}
