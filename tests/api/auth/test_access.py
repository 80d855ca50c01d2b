"""Every operation in the schema, with every role and against a restricted case."""

import time

import pytest
from graphql import (
    GraphQLEnumType,
    GraphQLInputObjectType,
    GraphQLObjectType,
    build_schema,
    get_named_type,
    is_required_argument,
    is_required_input_field,
)

from headwater_api.schema import schema
from headwater_graph.store.access import tokens
from tests.support.people import CREATE_TOKEN, token_for
from tests.support.site import Site, stored_text, table

SCHEMA = build_schema(str(schema))
ROLES = ["VIEWER", "ANALYST", "ADMIN"]
#: The least role for each operation. A new one fails the test until it is listed.
ALLOWED = {
    "VIEWER": """asset nearest assets trace shortestPath exposure leads labelPatterns rulings
        blindSpots suggestions sources job jobs case cases recordedExport aliases me maxUploadBytes
        exportCase graphView labelNames impact card searchCards mapping mappings health monitors
        monitor proposedMonitors gate diagnose incident incidents channels openLineage
        storedName coverage""",
    "ANALYST": """createCase updateCase reopenCase addToCase removeFromCase pinEvidence addNote
        addHypothesis addGround judgeHypothesis uploadToCase drawRelationship editRelationship
        restoreRelationship
        confirmRelationship removeRelationship declareLabel dismissLabel resetLabel countMatches
        acceptLead bindPlaceholder unbindPlaceholder arrangeCase declare addCardNote removeCardNote
        previewMapping startMapping undoMapping cancelMapping setMonitor setMonitors
        addProposedMonitors removeMonitor acceptChanges check checkGate acknowledgeIncident
        muteIncident stopMonitoring acceptExposure createCaseFromIncident
        findValues valueSearch valueSearches cancelValueSearch addSearchToCase""",
    "ADMIN": """tokens auditLog firstBrokenAuditEntry scan rescan removeSource cancelJob addAlias
        prune removeAlias setLabelPattern removeLabelPattern createToken revokeToken addSource
        acceptLoss editSource testConnection setRefresh setChannel editChannel removeChannel""",
}
LEAST_ROLE = {name: role for role, names in ALLOWED.items() for name in names.split()}
ORDERS = "postgres://db/shop/public/orders"
SECRET = "falcon"


def literal(name, kind, values):
    named = get_named_type(kind)
    if named.name in ("Int", "Float"):
        return "1"
    if isinstance(named, GraphQLInputObjectType):
        return "{" + arguments(named.fields, is_required_input_field, values) + "}"
    return (
        next(iter(named.values))
        if isinstance(named, GraphQLEnumType)
        else f'"{values.get(name, "x")}"'
    )


def arguments(declared, is_required, values):
    wanted = {name: each for name, each in declared.items() if is_required(each) or name in values}
    return ", ".join(f"{name}: {literal(name, each.type, values)}" for name, each in wanted.items())


def selection(kind, entered=()):
    """Every field that can be reached, entering each type once on a path."""
    named = get_named_type(kind)
    if not isinstance(named, GraphQLObjectType):
        return ""
    fields = [
        name + selection(field.type, (*entered, named))
        for name, field in named.fields.items()
        if get_named_type(field.type) not in (*entered, named)
        and not any(map(is_required_argument, field.args.values()))
        and (len(entered) < 3 or not isinstance(get_named_type(field.type), GraphQLObjectType))
    ]
    return " { __typename " + " ".join(fields) + " }"


def operations(values, deep=False):
    for word, root in (("query", SCHEMA.query_type), ("mutation", SCHEMA.mutation_type)):
        for name, field in root.fields.items():
            given = arguments(field.args, is_required_argument, values)
            fields = selection(field.type) if deep else selection(field.type) and " { __typename }"
            yield name, f"{word} {{ {name}{f'({given})' if given else ''}{fields} }}"


def test_every_operation_needs_exactly_its_role(site):
    assert {name for name, _ in operations({})} == set(LEAST_ROLE)
    for role in ROLES:
        token = token_for(site, role.lower(), role)
        for name, operation in operations({}):
            codes = {
                e["extensions"]["code"]
                for e in site.post(operation, token).json().get("errors", [])
            }
            assert codes <= {"FORBIDDEN", "NOT_FOUND", "INVALID_INPUT"}, operation
            assert ("FORBIDDEN" in codes) == (ROLES.index(role) < ROLES.index(LEAST_ROLE[name])), (
                operation
            )


def test_no_field_shows_a_restricted_case_to_an_admin_who_is_no_member(site):
    site.report("shop", [table(ORDERS, "card", "ref")])
    ana = token_for(site, "ana")
    case = site.query(f'mutation {{ createCase(title: "{SECRET}") {{ id }} }}', ana)["id"]
    made = site.post(
        f"""mutation($id: ID!) {{
        updateCase(id: $id, changes: {{restricted: true, conclusion: "{SECRET}"}}) {{ id }}
        addNote(caseId: $id, text: "{SECRET}") {{ id }}
        addHypothesis(caseId: $id, text: "{SECRET}") {{ id }}
        uploadToCase(caseId: $id, fileName: "{SECRET}.xlsx", contentBase64: "YQ==") {{ id }}
        firm: drawRelationship(input: {{caseId: $id, from: "orders.card", to: "orders.ref",
            class: LINEAGE, note: "{SECRET}", tentative: false}}) {{ id }}
        guess: drawRelationship(input: {{caseId: $id, from: "s3://{SECRET}/k#c", to: "orders.ref",
            class: LINEAGE}}) {{ id }}
        exportCase(caseId: $id) {{ digest }} }}""",
        ana,
        id=case,
    ).json()["data"]
    own = site.query('mutation { createCase(title: "Own") { id } }')["id"]
    site.query(
        f'mutation {{ addToCase(caseId: "{own}", name: "orders.ref", withLineage: BOTH) {{ id }} }}'
    )
    roomy = Site(site.database, max_query_fields=100_000, max_query_tokens=1_000_000)
    read = f'{{ case(id: "{case}") {selection(SCHEMA.type_map["Case"])} }}'
    before = roomy.query(read, ana)
    assert SECRET in repr(before)

    values = {"name": "orders.ref", "between": "orders.card", "and": "orders.ref", "target": "x"}
    values |= {"digest": made["exportCase"]["digest"], "hypothesisId": made["addHypothesis"]["id"]}
    attempts = [
        {"id": each, "caseId": case}
        for each in (case, *(m["id"] for m in made.values() if "id" in m))
    ]
    distinct = {
        operation: name
        for attempt in (*attempts, {"id": own})
        for name, operation in operations(values | attempt, deep="caseId" not in attempt)
    }
    for operation, name in distinct.items():
        # The asker knows the ids that they sent, and an error may repeat them.
        reply = roomy.post(operation).json()
        assert "INVALID_QUERY" not in repr(reply.get("errors")), reply["errors"]
        assert SECRET not in repr(reply), name
        assert case not in repr(reply["data"]), name
    assert (
        SECRET
        not in site.query(f'mutation {{ exportCase(caseId: "{own}") {{ content }} }}')["content"]
    )
    kept = ("title", "conclusion", "version", "notes", "hypotheses", "timeline")
    after = roomy.query(read, ana)
    assert [after[key] for key in kept] == [before[key] for key in kept]

    site.query(
        f'mutation {{ updateCase(id: "{case}", changes: {{members: ["bootstrap"]}}) {{ id }} }}',
        ana,
    )
    assert site.query(f'{{ case(id: "{case}") {{ members }} }}') == {
        "members": ["bootstrap", "ana"]
    }


def test_an_analyst_binds_one_placeholder_and_no_more(site):
    site.report("shop", [table(ORDERS, "card")])
    site.draw("s3://in/dir/a.csv#card", "s3://in/dir#x")
    ana = token_for(site, "ana")
    bind = """mutation($p: String!) { bindPlaceholder(placeholder: $p,
        asset: "orders") { alias { id } } }"""
    unbind = "mutation($id: ID!) { unbindPlaceholder(id: $id) { job { state } } }"
    for name in ("s3://in/dir", "orders"):
        assert site.error(bind, ana, p=name)["code"] == "INVALID_INPUT"
    binding = site.query(bind, ana, p="a.csv")["alias"]["id"]
    assert site.trace("s3://in/dir#x").origins == {"orders.card"}
    site.query(unbind, ana, id=binding)
    assert site.error(unbind, ana, id=site.add_alias("s3://a", "s3://b"))["code"] == "FORBIDDEN"


def test_the_audit_log_holds_each_change_once_and_shows_tampering(site):
    log = "{ auditLog { nodes { actor action details } } }"
    ana = token_for(site, "ana")
    site.report("shop", [table(ORDERS, "card")])
    site.query('mutation { declareLabel(name: "orders.card", label: "PIN") { urn } }', ana)
    site.error('mutation { removeRelationship(id: "none") }', ana)
    site.error('mutation { revokeToken(token: "none") { id } }')
    entries = site.query(log)["nodes"][::-1]
    assert [(entry["actor"], entry["action"]) for entry in entries] == [
        ("bootstrap", "createToken"),
        ("bootstrap", "scan"),
        ("ana", "declareLabel"),
    ]
    assert entries[2]["details"]["label"] == "PIN"
    assert ana not in stored_text(site.database)

    assert site.query("{ firstBrokenAuditEntry }") is None
    site.database.write("MATCH (e:AuditEntry {number: 3}) DELETE e")
    assert site.query("{ firstBrokenAuditEntry }") == 3
    site.database.write("MATCH (e:AuditEntry {number: 2}) SET e.actor = 'ana'")
    assert site.query("{ firstBrokenAuditEntry }") == 2


def test_an_expired_or_revoked_token_gets_401(site):
    brief, lasting = (site.query(CREATE_TOKEN, role="VIEWER", days=days) for days in (1e-8, None))
    time.sleep(0.01)
    assert site.post("{ me { name } }", brief["secret"]).status_code == 401
    assert lasting["token"]["expiresAt"] is None
    assert site.post("{ me { name } }", lasting["secret"]).status_code == 200
    site.query(
        "mutation($id: String!) { revokeToken(token: $id) { id } }", id=lasting["token"]["id"]
    )
    assert site.post("{ me { name } }", lasting["secret"]).status_code == 401


def test_a_tokens_name_is_its_own(site):
    create = 'mutation { createToken(role: VIEWER, name: "dashboard") { secret } }'
    assert site.query("{ me { name } }", site.query(create)["secret"]) == {"name": "dashboard"}
    assert "taken" in site.error(create)["message"]


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer wrong", "Basic YTpi"])
def test_a_request_without_a_good_token_gets_401(site, header):
    headers = {"Authorization": header} if header else {}
    for reply in (
        site.http.post("/graphql", json={"query": "{ __typename }"}, headers=headers),
        site.http.get("/graphql", params={"query": "{ __typename }"}, headers=headers),
    ):
        assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")
        assert reply.json()["errors"][0]["extensions"] == {"code": "UNAUTHENTICATED"}


def test_health_needs_no_token(site):
    assert [site.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]


def test_a_mutation_cannot_be_sent_with_get(site):
    reply = site.http.get(
        "/graphql",
        params={"query": 'mutation { createCase(title: "t") { id } }'},
        headers={"Authorization": f"Bearer {site.token}"},
    )
    assert reply.status_code == 400
    assert site.query("{ cases { totalCount } }") == {"totalCount": 0}


def test_only_the_listed_origins_are_allowed(site):
    listed = Site(site.database, cors_origins="https://a.example, https://b.example/")

    def allowed(server, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        headers["Access-Control-Request-Headers"] = "authorization,content-type"
        reply = server.http.options("/graphql", headers=headers)
        return reply.headers.get("access-control-allow-origin")

    assert allowed(listed, "https://b.example") == "https://b.example"
    assert allowed(listed, "https://c.example") is None
    assert allowed(site, "https://b.example") is None


def test_homes_on_one_neo4j_replace_only_their_own_first_token(site):
    def working():
        return {secret for secret in secrets if tokens.authenticate(site.database, secret)}

    secrets = ("released", "a1", "b1", "a2", site.token)
    tokens.ensure_bootstrap(site.database, "released", "a")
    site.database.write("MATCH (t:Token {installation: 'a'}) REMOVE t.installation")
    for secret, home in (("a1", "a"), ("b1", "b"), ("a1", "a")):
        tokens.ensure_bootstrap(site.database, secret, home)
    assert working() == {"a1", "b1", site.token}
    tokens.ensure_bootstrap(site.database, "a2", "a")
    assert working() == {"a2", "b1", site.token}
