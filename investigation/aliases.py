"""Declaring that two names are one thing, and taking it back."""

from graph_schema.aliases import AliasRule, AliasRules
from graph_schema.errors import NotFound
from graph_schema.store import aliases, manual_edges
from graph_schema.store.aliases import Alias
from graph_schema.store.database import Database, Transaction
from graph_schema.store.ids import new_id
from graph_schema.store.singleton import lock_store
from graph_schema.store.snapshot import Snapshot
from investigation import names


def add_alias(snapshot: Snapshot, alias: str, canonical: str, pattern: bool, author: str) -> Alias:
    """Stating the same alias again is harmless. A job must then resolve the sources again."""
    rule = AliasRule(
        names.known_or_new(snapshot, alias), names.known_or_new(snapshot, canonical), pattern
    )
    alias_id = new_id()

    def work(tx: Transaction) -> Alias:
        now = lock_store(tx)
        stored = aliases.listed(tx)
        if same := next((each for each in stored if each.rule == rule), None):
            return same
        before = AliasRules(each.rule for each in stored)
        before.check_new(rule)
        manual_edges.follow_aliases(tx, before, AliasRules([*before, rule]), now)
        return aliases.insert(tx, alias_id, rule, author)

    return snapshot.database.transact(work)


def remove_alias(database: Database, alias_id: str) -> Alias:
    def work(tx: Transaction) -> Alias:
        now = lock_store(tx)
        stored = {each.id: each for each in aliases.listed(tx)}
        if alias_id not in stored:
            raise NotFound(f"No alias has the id {alias_id!r}.")
        before = AliasRules(each.rule for each in stored.values())
        after = AliasRules(rule for rule in before if rule != stored[alias_id].rule)
        manual_edges.follow_aliases(tx, before, after, now)
        aliases.delete(tx, alias_id)
        return stored[alias_id]

    return database.transact(work)
