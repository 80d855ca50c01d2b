"""Stored aliases. Sources follow a change through a job; manual edges follow it at once."""

import json
from dataclasses import dataclass
from datetime import datetime

from graph_schema.aliases import AliasRule, AliasRules
from graph_schema.store.database import Row, Runner, Transaction, to_time
from graph_schema.urn import Urn


@dataclass(frozen=True, slots=True)
class Alias:
    id: str
    rule: AliasRule
    author: str
    created_at: datetime
    #: It binds one placeholder, so an analyst may take it back.
    binding: bool


def listed(runner: Runner) -> list[Alias]:
    rows = runner.read("MATCH (a:Alias) RETURN properties(a) AS alias ORDER BY a.id")
    return [_to_alias(row["alias"]) for row in rows]


def current_rules(runner: Runner) -> AliasRules:
    return AliasRules(alias.rule for alias in listed(runner))


def insert(tx: Transaction, alias_id: str, rule: AliasRule, author: str, binding: bool) -> Alias:
    [row] = tx.run(
        """
        CREATE (a:Alias {id: $id, alias: $alias, canonical: $canonical, pattern: $pattern,
                         author: $author, binding: $binding, createdAt: timestamp()})
        RETURN properties(a) AS alias
        """,
        id=alias_id,
        alias=str(rule.alias),
        canonical=str(rule.canonical),
        pattern=rule.pattern,
        author=author,
        binding=binding,
    )
    return _to_alias(row["alias"])


def delete(tx: Transaction, alias_id: str) -> None:
    tx.run("MATCH (a:Alias {id: $id}) DELETE a", id=alias_id)


def sources_behind(runner: Runner) -> set[str]:
    """The sources that were last resolved under other aliases than today's."""
    rows = runner.read(
        "MATCH (s:Source {state: 'ACTIVE'}) WHERE s.aliasRules <> $rules RETURN s.id AS id",
        rules=encode_rules(current_rules(runner)),
    )
    return {row["id"] for row in rows}


def encode_rules(rules: AliasRules) -> str:
    return json.dumps(
        sorted([str(rule.alias), str(rule.canonical), rule.pattern] for rule in rules)
    )


def decode_rules(text: str | None) -> AliasRules:
    return AliasRules(_to_rule(*stored) for stored in json.loads(text or "[]"))


def _to_rule(alias: str, canonical: str, pattern: bool) -> AliasRule:
    return AliasRule(Urn.parse(alias), Urn.parse(canonical), pattern)


def _to_alias(stored: Row) -> Alias:
    rule = _to_rule(stored["alias"], stored["canonical"], stored["pattern"])
    return Alias(
        stored["id"], rule, stored["author"], to_time(stored["createdAt"]), stored["binding"]
    )
