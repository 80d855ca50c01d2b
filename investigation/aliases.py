"""Declaring that two names are one thing, and taking it back."""

from graph_schema.aliases import AliasRule, AliasRules
from graph_schema.errors import Forbidden, InvalidInput, NotFound
from graph_schema.store import aliases, asset_reads, manual_edges
from graph_schema.store.aliases import Alias
from graph_schema.store.database import Database, Transaction
from graph_schema.store.ids import new_id
from graph_schema.store.singleton import lock_store
from graph_schema.store.snapshot import Snapshot
from graph_schema.vocabulary import AssetKind
from investigation import names


def add_alias(snapshot: Snapshot, alias: str, canonical: str, pattern: bool, author: str) -> Alias:
    """Stating the same alias again is harmless. A job must then resolve the sources again."""
    rule = AliasRule(
        names.known_or_new(snapshot, alias), names.known_or_new(snapshot, canonical), pattern
    )
    return _add(snapshot, rule, author, binding=False)


def bind(snapshot: Snapshot, placeholder: str, asset: str, author: str) -> Alias:
    """An alias that can rename nothing but one placeholder, and so needs no admin."""
    ends = [names.require(snapshot, name) for name in (placeholder, asset)]
    unknown, known = (asset_reads.load(snapshot, ends)[urn] for urn in ends)
    if (
        unknown.scanned
        or not unknown.urn.segments
        or asset_reads.has_assets_under(snapshot, unknown.urn)
    ):
        raise InvalidInput(f"{unknown.urn} is not a single table or file that is a placeholder.")
    if not (known.scanned and known.shown and known.shown.columns):
        raise InvalidInput(f"{known.urn} is not a scanned table or file.")
    if unknown.kind in (AssetKind.DATABASE, AssetKind.SCHEMA):
        raise InvalidInput("Only an admin can make an alias of a database or a schema.")
    return _add(snapshot, AliasRule(unknown.urn, known.urn), author, binding=True)


def _add(snapshot: Snapshot, rule: AliasRule, author: str, *, binding: bool) -> Alias:
    alias_id = new_id()

    def work(tx: Transaction) -> Alias:
        now = lock_store(tx)
        stored = aliases.listed(tx)
        if same := next((each for each in stored if each.rule == rule), None):
            return same
        before = AliasRules(each.rule for each in stored)
        before.check_new(rule)
        manual_edges.follow_aliases(tx, before, AliasRules([*before, rule]), now)
        return aliases.insert(tx, alias_id, rule, author, binding)

    return snapshot.database.transact(work)


def remove_alias(database: Database, alias_id: str, only_binding: bool = False) -> Alias:
    def work(tx: Transaction) -> Alias:
        now = lock_store(tx)
        stored = {each.id: each for each in aliases.listed(tx)}
        if alias_id not in stored:
            raise NotFound(f"No alias has the id {alias_id!r}.")
        if only_binding and not stored[alias_id].binding:
            raise Forbidden("That alias is no single binding, so only an admin can remove it.")
        tx.about |= {"alias": str(stored[alias_id].rule.alias)}
        before = AliasRules(each.rule for each in stored.values())
        after = AliasRules(rule for rule in before if rule != stored[alias_id].rule)
        manual_edges.follow_aliases(tx, before, after, now)
        aliases.delete(tx, alias_id)
        return stored[alias_id]

    return database.transact(work)
