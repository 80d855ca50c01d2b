"""The GraphQL API as tests use it, in their own process or over HTTP."""

import time
from dataclasses import dataclass
from typing import Any

JOB = """id kind state attempt error errorCode warnings warningCount progress { phase done total }
         counts { records changed retired unread assets relationships } source { id name }"""
EDGE = """id from { urn qualifiedName } to { urn qualifiedName } class kind method manual indirect
          derivation expression expanded sql hasColumnDetail source { name }
          firstSeen lastSeen retiredAt"""
_TRACE = f"""
query($name: String!, $direction: Direction! = UPSTREAM, $depth: Int, $limit: Int! = 5000,
      $asOf: DateTime) {{
  trace(name: $name, direction: $direction, depth: $depth, limit: $limit, asOf: $asOf) {{
    root {{ urn }} truncated assets {{ qualifiedName }} origins {{ qualifiedName }}
    steps {{ distance direction asset {{ qualifiedName }} }}
    relationships {{ {EDGE} }} indirect {{ {EDGE} }}
    gaps {{ reason detail sql asset {{ qualifiedName }} beyond {{ qualifiedName }} }}
  }}
}}"""
_GRAPH = f"""{{
  assets(first: 10000) {{ nodes {{
    urn name kind scanned description columnsComplete columns {{ urn }}
    relationships(direction: DOWNSTREAM, first: 10000) {{ {EDGE} }}
  }} }}
}}"""


def short(asset: dict) -> str:
    """`table.column`, or `schema.table`."""
    return ".".join(asset["qualifiedName"].split(".")[-2:])


@dataclass
class TraceResult:
    raw: dict

    @property
    def assets(self) -> list[str]:
        return [short(asset) for asset in self.raw["assets"]]

    @property
    def origins(self) -> set[str]:
        return {short(asset) for asset in self.raw["origins"]}

    @property
    def edges(self) -> list[dict]:
        return self.raw["relationships"]

    @property
    def hops(self) -> set[tuple[str, str]]:
        return {(short(edge["from"]), short(edge["to"])) for edge in self.edges}

    @property
    def indirect(self) -> set[tuple[str, str, str]]:
        return {(short(e["from"]), short(e["to"]), e["derivation"]) for e in self.raw["indirect"]}

    @property
    def gaps(self) -> set[tuple[str, str]]:
        return {(short(gap["asset"]), gap["reason"]) for gap in self.raw["gaps"]}


class ApiClient:
    def __init__(self, http: Any, token: str):
        self.http = http
        self.token = token

    def post(self, query: str, token: str | None = None, /, **variables: Any) -> Any:
        headers = {"Authorization": f"Bearer {token or self.token}"}
        body = {"query": query, "variables": variables}
        return self.http.post("/graphql", json=body, headers=headers)

    def query(self, query: str, token: str | None = None, /, **variables: Any) -> Any:
        """The value of the query's one field."""
        reply = self.post(query, token, **variables).json()
        assert "errors" not in reply, reply["errors"]
        [value] = reply["data"].values()
        return value

    def error(self, query: str, token: str | None = None, /, **variables: Any) -> dict:
        """The first error's message and extensions, as one dictionary."""
        error = self.post(query, token, **variables).json()["errors"][0]
        return {"message": error["message"], **error["extensions"]}

    def job(self, job_id: str) -> dict:
        return self.query(f"query($id: ID!) {{ job(id: $id) {{ {JOB} }} }}", id=job_id)

    def wait(self, job_id: str, expect: str | None = "SUCCEEDED") -> dict:
        while (job := self.job(job_id))["state"] in ("QUEUED", "RUNNING"):
            time.sleep(0.05)
        assert expect in (None, job["state"]), job
        return job

    def submit(self, target: object, **fields: Any) -> str:
        mutation = "mutation($input: ScanInput!) { scan(input: $input) { id } }"
        return self.query(mutation, input={"target": str(target), **fields})["id"]

    def scan(self, target: object, expect: str | None = "SUCCEEDED", **fields: Any) -> dict:
        return self.wait(self.submit(target, **fields), expect)

    def remove_source(self, name: str) -> dict:
        mutation = "mutation($name: String!) { removeSource(source: $name) { id } }"
        return self.wait(self.query(mutation, name=name)["id"])

    def add_alias(self, alias: str, canonical: str) -> str:
        mutation = """mutation($a: String!, $c: String!) {
            addAlias(alias: $a, canonical: $c) { alias { id } job { id } } }"""
        change = self.query(mutation, a=alias, c=canonical)
        self.wait(change["job"]["id"])
        return change["alias"]["id"]

    def remove_alias(self, alias_id: str) -> None:
        mutation = "mutation($id: ID!) { removeAlias(id: $id) { job { id } } }"
        self.wait(self.query(mutation, id=alias_id)["job"]["id"])

    def draw(
        self, start: str, end: str, relationship_class: str = "LINEAGE", **fields: Any
    ) -> dict:
        mutation = f"""mutation($input: DrawRelationshipInput!) {{
            drawRelationship(input: $input) {{ {EDGE} author note }} }}"""
        given = {"from": start, "to": end, "class": relationship_class, **fields}
        return self.query(mutation, input=given)

    def trace(self, name: str, **arguments: Any) -> TraceResult:
        return TraceResult(self.query(_TRACE, name=name, **arguments))

    def asset(self, name: str, fields: str = "urn kind scanned") -> dict | None:
        return self.query(
            f"query($name: String!) {{ asset(name: $name) {{ {fields} }} }}", name=name
        )

    def relationships(self, name: str, arguments: str) -> list[dict]:
        return self.asset(name, f"relationships({arguments}) {{ {EDGE} }}")["relationships"]

    def graph(self) -> set[str]:
        """Today's whole graph, without the ids and the times, which differ from run to run."""
        facts = set()
        for asset in self.query(_GRAPH)["nodes"]:
            for edge in asset.pop("relationships"):
                varying = ("id", "firstSeen", "lastSeen")
                facts.add(repr({key: edge[key] for key in edge if key not in varying}))
            facts.add(repr(asset))
        return facts
