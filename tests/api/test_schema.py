from pathlib import Path

from graphql import build_schema, find_breaking_changes, get_introspection_query

import api
from api.schema import schema

#: What the contract names and the product does not have yet.
NOT_BUILT = {
    "Change", "Verdict", "Affected", "Impact", "Signal", "MonitorInput",
    "Monitor", "RootCause", "Diagnosis", "impact", "diagnose", "setMonitor",
}  # fmt: skip


def test_the_checked_in_schema_is_the_one_served():
    checked_in = (Path(api.__file__).parent / "schema.graphql").read_text()
    assert checked_in.strip() == schema.as_str(), "Run: python -m api.schema > api/schema.graphql"


def test_the_contracts_names_are_kept(shared_dir):
    contract = build_schema((shared_dir / "contract.graphql").read_text())
    changes = [c.description for c in find_breaking_changes(contract, build_schema(str(schema)))]

    def expected(description):
        words = description.translate(str.maketrans(".(:)", "    ")).split()
        return description.endswith("was removed.") and words[-3] in NOT_BUILT

    assert [description for description in changes if not expected(description)] == []


def test_introspection_passes_the_limits(site):
    types = site.query(get_introspection_query())["types"]
    assert "Trace" in {each["name"] for each in types}
