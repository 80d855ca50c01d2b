"""How facts lie in Neo4j: a relationship type for each, and its properties.

Lineage has a type for each grain, so that a walk reads only the edges that it follows. A fact about
one asset, such as a claim, is a loop on it: it then holds and retires as an edge does.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from operator import attrgetter

from headwater_graph.common.digests import digest, digest_of_encoded, encode_parts
from headwater_graph.common.text import valid_text
from headwater_graph.model.facts import (
    Claim,
    Detected,
    Edge,
    Fact,
    Mention,
    Profile,
    RoutineRead,
    Statement,
)
from headwater_graph.model.profiles import Extent
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import (
    AssetKind,
    ClaimStrength,
    Examination,
    RelationshipClass,
)
from headwater_graph.store.db.database import Row

TABLE_LINEAGE = "TABLE_LINEAGE"
COLUMN_LINEAGE = "COLUMN_LINEAGE"
INDIRECT_LINEAGE = "INDIRECT_LINEAGE"
MENTION = "MENTION"
CLAIM = "CLAIM"
UNREADABLE = "UNREADABLE"
PROFILE = "PROFILE"
DETECTED = "DETECTED"
ROUTINE_READ = "ROUTINE_READ"
FINGERPRINT_INDEX = "profile_fingerprint"

TYPES_OF_CLASS = {each: (each.value,) for each in RelationshipClass} | {
    RelationshipClass.LINEAGE: (TABLE_LINEAGE, COLUMN_LINEAGE, INDIRECT_LINEAGE)
}
CLASS_OF_TYPE = {name: each for each, names in TYPES_OF_CLASS.items() for name in names}

#: A unit finds its facts again from one end of each, its anchor: the end that is no hub.
ANCHORED_AT_END = (
    *TYPES_OF_CLASS[RelationshipClass.LINEAGE],
    MENTION,
    CLAIM,
    UNREADABLE,
    PROFILE,
    DETECTED,
    ROUTINE_READ,
)
ANCHORED_AT_START = tuple(name for name in CLASS_OF_TYPE if name not in ANCHORED_AT_END)
#: The facts that say an asset exists. A sample alone does not: it can outlast its column.
EXISTENCE_TYPES = (CLAIM, *CLASS_OF_TYPE, MENTION, UNREADABLE)

#: Longer keys are cut, to stay within what an index takes; a match is checked in full afterwards.
_SUFFIX_CHARACTERS = 500
_EDGE_FIELDS = attrgetter(
    *("method", "derivation", "kind", "expression", "concealment"),
    *("expanded", "detail", "doubt", "partition"),
)
#: The properties that store format 3 digests by position. Never change these lists: any other
#: property enters the digest by its name, and only when it is set, so adding one retires nothing.
_BY_POSITION: dict[str, tuple[str, ...]] = {
    CLAIM: (
        *("strength", "kind", "name", "columns", "columnsComplete"),
        *("description", "owner", "nativeType", "nullable", "content"),
    ),
    PROFILE: ("rows", "notSampled", "fingerprint"),
    DETECTED: ("evidence", "matches", "example", "filled"),
    MENTION: ("kind",),
}
_EDGES_BY_POSITION = (
    *("kind", "expression", "concealment", "expanded", "detail", "doubt", "partition"),
)


@dataclass(frozen=True, slots=True)
class FactRow:
    type: str
    start: Urn
    end: Urn
    #: Holds `id`, the fact's identity, and `digest`, which changes with any other property.
    properties: Row

    @property
    def anchor(self) -> Urn:
        return self.end if self.type in ANCHORED_AT_END else self.start


def suffix_key(dotted: str) -> str:
    """Reverse a dotted name, so that finding a suffix is an index seek for a prefix."""
    return (".".join(reversed(dotted.lower().split("."))) + ".")[:_SUFFIX_CHARACTERS]


def asset_properties(urn: Urn) -> Row:
    """Derive an asset's properties from its URN alone, so that no source overwrites another's."""
    name = valid_text(urn.qualified_name)
    return {
        "urn": str(urn),
        "kind": urn.apparent_kind.value,
        "suffix": suffix_key(name),
        "words": name.lower(),
    }


def digested_by_position(type_name: str) -> tuple[str, ...]:
    """The properties that the digest of a fact of format 3 follows from."""
    return _EDGES_BY_POSITION if type_name in CLASS_OF_TYPE else _BY_POSITION.get(type_name, ())


def statement_id(source_id: str, statement: Statement | None) -> str | None:
    return None if statement is None else digest(source_id, statement.key)


def to_row(source_id: str, fact: Fact) -> FactRow:
    if isinstance(fact, Edge):
        return _edge_row(source_id, fact)
    if isinstance(fact, Claim):
        return _row(source_id, CLAIM, fact.urn, fact.urn, {}, _claim_properties(fact))
    if isinstance(fact, Profile):
        fingerprint = fingerprint_text(fact.fingerprint) or None
        sampled = {"rows": fact.rows, "notSampled": fact.not_sampled, "fingerprint": fingerprint}
        return _row(source_id, PROFILE, fact.urn, fact.urn, {}, sampled | _extent(fact))
    if isinstance(fact, RoutineRead):
        return _row(source_id, ROUTINE_READ, fact.urn, fact.urn, {"routine": str(fact.routine)}, {})
    if isinstance(fact, Detected):
        found = asdict(fact.finding) | {
            "layouts": list(fact.finding.layouts or ()) or None,
            "places": list(fact.finding.places or ()) or None,
            "paths": list(fact.finding.paths or ()) or None,
            "filled": fact.filled,
            "doubtful": fact.doubtful or None,
            "strength": fact.strength,
        }
        del found["among"]
        return _row(source_id, DETECTED, fact.urn, fact.urn, {"label": found.pop("label")}, found)
    identity: Row = {"statement": statement_id(source_id, fact.statement)}
    if isinstance(fact, Mention):
        identity["method"] = fact.method
        return _row(source_id, MENTION, fact.column, fact.target, identity, {"kind": fact.kind})
    identity |= {"side": fact.side, "detail": fact.detail}
    return _row(source_id, UNREADABLE, fact.urn, fact.urn, identity, {})


def fingerprint_text(hashes: Sequence[int]) -> str:
    """Write hashes as words, so that a full-text index finds the columns that share one."""
    return " ".join(f"{each:x}" for each in hashes)


def to_fingerprint(text: str) -> tuple[int, ...]:
    return tuple(int(word, 16) for word in text.split())


def to_claim(urn: Urn, stored: Row) -> Claim:
    return Claim(
        urn,
        ClaimStrength(stored["strength"]),
        AssetKind(stored["kind"]),
        stored.get("name"),
        tuple(stored.get("columns", ())),
        stored.get("columnsComplete", False),
        stored.get("description"),
        stored.get("owner"),
        stored.get("nativeType"),
        stored.get("nullable"),
        stored.get("content"),
    )


def _extent(profile: Profile) -> Row:
    extent = profile.extent
    # A profile with only a reason means this already, as in store format 3.
    if extent is None or extent == Extent(Examination.NAMES_ONLY, reason=profile.not_sampled):
        return {}
    return {
        "examination": extent.examination,
        "rowsExamined": extent.rows_examined,
        "rowsInAll": extent.rows,
        "rowsEstimated": extent.rows_estimated,
        "reason": extent.reason,
    }


def _claim_properties(claim: Claim) -> Row:
    return {
        "strength": int(claim.strength),
        "kind": claim.kind,
        "name": claim.name,
        "columns": list(claim.columns) or None,
        "columnsComplete": claim.columns_complete or None,
        "description": claim.description,
        "owner": claim.owner,
        "nativeType": claim.native_type,
        "nullable": claim.nullable,
        "content": claim.content,
    }


def _edge_type(edge: Edge) -> str:
    if edge.relationship_class is not RelationshipClass.LINEAGE:
        return edge.relationship_class.value
    if edge.derivation is not None and edge.derivation.indirect:
        return INDIRECT_LINEAGE
    between_tables = edge.from_urn.column is None and edge.to_urn.column is None
    return TABLE_LINEAGE if between_tables else COLUMN_LINEAGE


def _edge_row(source_id: str, edge: Edge) -> FactRow:
    key = edge.statement and edge.statement.key
    name, start, end = _edge_type(edge), edge.from_urn, edge.to_urn
    shared, identity = _edge_properties(source_id, key, *_EDGE_FIELDS(edge))
    own = digest_of_encoded(encode_parts(source_id, name, start, end), identity)
    # The steps follow from the SQL, so an edge that gains them is the same: they are in no digest.
    added = {"id": own} if edge.steps is None else {"id": own, "steps": edge.steps}
    return FactRow(name, start, end, shared | added)


@lru_cache(maxsize=10_000)
def _edge_properties(source_id: str, key: str | None, *fields: object) -> tuple[Row, str]:
    """All but the id, and their part in it. Most of a statement's edges have the same ones."""
    method, derivation, kind, expression, concealment, expanded, detail, doubt, partition = fields
    statement = None if key is None else digest(source_id, key)
    identity = {"statement": statement, "method": method, "derivation": derivation}
    others = {
        "kind": kind,
        "expression": expression,
        "concealment": concealment,
        "expanded": expanded or None,
        "detail": detail,
        "doubt": doubt,
        "partition": partition or None,
    }
    return _properties(identity, others, _EDGES_BY_POSITION), encode_parts(*identity.values())


def _row(source_id: str, name: str, start: Urn, end: Urn, identity: Row, others: Row) -> FactRow:
    own = digest(source_id, name, start, end, *identity.values())
    properties = _properties(identity, others, _BY_POSITION.get(name, ()))
    return FactRow(name, start, end, properties | {"id": own})


def _properties(identity: Row, others: Row, by_position: Sequence[str]) -> Row:
    properties = {
        key: str(value) if isinstance(value, str) else value
        for key, value in (identity | others).items()
        if value is not None
    }
    parts = [others[key] for key in by_position]
    if len(others) > len(by_position):
        later = sorted(key for key in others.keys() - by_position if others[key] is not None)
        parts += [f"{key}={others[key]}" for key in later]
    return properties | {"digest": digest(*parts)}
