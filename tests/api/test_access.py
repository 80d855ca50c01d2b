import pytest

from api.schema import schema
from tests.support.site import Site

CREATE = (
    "mutation($role: Role!, $name: String) { createToken(role: $role, name: $name) { secret } }"
)
ROLES = ["VIEWER", "ANALYST", "ADMIN"]
#: Every field that a viewer may not use, with the least role that may.
GUARDED = {
    "tokens { id }": "ADMIN",
    'createCase(title: "t") { id }': "ANALYST",
    'addToCase(caseId: "x", name: "x") { id }': "ANALYST",
    'drawRelationship(input: {from: "a", to: "b", class: LINEAGE}) { id }': "ANALYST",
    'removeRelationship(id: "x")': "ANALYST",
    'declareLabel(name: "x", label: "X") { urn }': "ANALYST",
    'dismissLabel(name: "x", label: "X") { urn }': "ANALYST",
    'resetLabel(name: "x", label: "X") { urn }': "ANALYST",
    'countMatches(name: "x", label: "X") { id }': "ANALYST",
    'acceptLead(original: "a", copy: "b") { id }': "ANALYST",
    'setLabelPattern(label: "X", values: "x") { label }': "ADMIN",
    'removeLabelPattern(label: "X")': "ADMIN",
    'scan(input: {target: "relative"}) { id }': "ADMIN",
    'rescan(source: "x") { id }': "ADMIN",
    'removeSource(source: "x") { id }': "ADMIN",
    'cancelJob(id: "x") { id }': "ADMIN",
    'addAlias(alias: "a", canonical: "b") { job { id } }': "ADMIN",
    'removeAlias(id: "x") { job { id } }': "ADMIN",
    "createToken(role: VIEWER) { secret }": "ADMIN",
    'revokeToken(token: "x") { id }': "ADMIN",
}


def test_every_mutation_needs_its_role(site):
    mutations = set(schema._schema.mutation_type.fields)
    assert mutations <= {field.partition("(")[0] for field in GUARDED}
    for role in ROLES:
        token = site.query(CREATE, role=role)["secret"]
        assert site.query("{ me { role } }", token) == {"role": role}
        for field, least in GUARDED.items():
            operation = "mutation" if field.partition("(")[0] in mutations else "query"
            errors = site.post(f"{operation} {{ {field} }}", token).json().get("errors", [])
            refused = [e["extensions"]["code"] for e in errors] == ["FORBIDDEN"]
            assert refused == (ROLES.index(role) < ROLES.index(least)), (role, field)


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer wrong", "Basic YTpi"])
def test_a_request_without_a_good_token_gets_401(site, header):
    headers = {"Authorization": header} if header else {}
    for reply in (
        site.http.post("/graphql", json={"query": "{ __typename }"}, headers=headers),
        site.http.get("/graphql", params={"query": "{ __typename }"}, headers=headers),
    ):
        assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")
        assert reply.json()["errors"][0]["extensions"] == {"code": "UNAUTHENTICATED"}


def test_a_token_is_named_and_can_be_revoked(site):
    token = site.query(CREATE, role="VIEWER", name="dashboard")["secret"]
    assert "taken" in site.error(CREATE, role="ADMIN", name="dashboard")["message"]
    site.query('mutation { revokeToken(token: "dashboard") { id } }')
    assert site.post("{ me { name } }", token).status_code == 401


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
