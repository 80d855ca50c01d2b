"""The demo's estate, through the real command."""

import json

LEAKED = "partner_feed.csv.member_ref"
HOPS = [
    "warehouse.marts.customer_activity.account_key",
    "warehouse.staging.settlements.payment_ref",
    "shop.main.settlement_feed.instrument",
    "shop.main.payments.card_number",
]


def names_in_tree(text):
    return [line.split("└─ ")[1].split()[0] for line in text.splitlines() if "└─ " in line]


def test_the_demo_prints_the_leak_and_what_to_try(demo_stack):
    cli, printed = demo_stack
    assert names_in_tree(printed) == HOPS
    assert f"{HOPS[-1]} (origin) (leak's origin) <CARD_NUMBER, clear>" in printed
    assert "Checked demo-shop" in printed
    assert "\x1b" not in printed
    downstream = next(line for line in printed.splitlines() if "--downstream" in line)
    assert LEAKED in cli.run(*downstream.split()[1:]).stdout


def test_a_second_demo_finds_the_same_four_hops(cli):
    demo = cli.json("demo", "--detach")
    trace = demo["trace"]
    # It writes its files anew, so only their stamps change.
    assert [job["counts"]["changed"] for job in demo["jobs"][:2]] == [0] * 2
    assert [job["counts"]["retired"] for job in demo["jobs"]] == [0] * 5
    assert [(s["distance"], s["asset"]["qualifiedName"]) for s in trace["steps"]] == list(
        enumerate(HOPS, 1)
    )
    assert [origin["qualifiedName"] for origin in trace["origins"]] == HOPS[-1:]
    assert trace["gaps"] == []
    assert all(hop["sql"] and hop["source"]["name"] for hop in trace["relationships"])


def test_sql_and_depth(cli):
    printed = cli.run("trace", LEAKED, "--sql", "--depth", 1).stdout
    assert names_in_tree(printed) == HOPS[:1]
    assert printed.count("COPY (") == 1
    assert "cut short" in printed


def test_before_the_first_scan_the_name_is_unknown(cli):
    cli.run("trace", LEAKED, "--as-of", "2001-01-01", expect=2)


def test_an_ambiguous_name_lists_candidates_that_can_be_pasted(cli):
    result = cli.run("trace", "customer_id", "--json", expect=2)
    [error] = json.loads(result.stdout)["errors"]
    sentence, *candidates = (line.strip() for line in result.stderr.splitlines())
    assert sentence == f"'customer_id' names {len(candidates)} assets:"
    assert candidates == error["extensions"]["candidates"]
    assert cli.json("trace", candidates[0])["root"]["urn"] == candidates[0]


def test_an_unknown_name_lists_the_nearest(cli):
    result = cli.run("trace", "payments.card_numbr", expect=2)
    assert result.stdout == ""
    assert result.stderr.splitlines()[1].endswith("/payments#card_number")


def test_search_says_when_there_are_more(cli):
    lines = cli.run("search", "customer_id", "--kind", "Column", "--limit", 2).stdout.splitlines()
    assert [line.endswith("#customer_id") for line in lines] == [False, True, True, False]
    assert lines[-1].startswith("Showing 2 of ")


def test_a_closed_pipe_is_quiet(cli):
    with cli.start("trace", LEAKED) as process:
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 0


def test_a_client_command_imports_nothing_heavy(cli):
    report = cli.run("trace", LEAKED, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}
    heavy = {"celery", "cryptography", "duckdb", "fastapi", "httpx", "neo4j", "psycopg"}
    heavy |= {"pydantic", "rich", "sqlglot", "strawberry"}
    assert "typer" in imported
    assert imported & heavy == set()


def test_graphql_prints_the_reply_as_it_is(cli):
    query = "query ($n: String!) { asset(name: $n) { name } }"
    reply = cli.run("graphql", "-", "--variables", json.dumps({"n": LEAKED}), stdin=query).stdout
    assert json.loads(reply) == {"data": {"asset": {"name": "member_ref"}}}


def test_graphql_exits_with_2_for_a_bad_query_or_name(cli):
    for query, code in {
        "{ nonsense }": "INVALID_QUERY",
        '{ trace(name: "nowhere") { truncated } }': "NOT_FOUND",
    }.items():
        assert cli.json("graphql", query, expect=2)["errors"][0]["extensions"]["code"] == code


def test_a_token_works_within_its_role_until_it_is_revoked(cli):
    printed = cli.run("token", "create", "--role", "Viewer", "--name", "wall").stdout
    viewer = {"HEADWATER_TOKEN": printed.removesuffix("\n")}
    assert cli.json("graphql", "{ me { role } }", env=viewer)["data"]["me"]["role"] == "VIEWER"
    refusal = cli.json("graphql", "{ tokens { name } }", env=viewer, expect=1)
    assert refusal["errors"][0]["extensions"]["code"] == "FORBIDDEN"

    listed = cli.run("token", "list").stdout
    assert "wall" in listed
    assert printed.strip() not in listed
    cli.run("token", "revoke", "wall")
    assert "refused the token" in cli.run("sources", env=viewer, expect=1).stderr


def test_a_new_token_as_json(cli):
    created = cli.json("token", "create", "--role", "analyst")
    me = cli.json("graphql", "{ me { name } }", env={"HEADWATER_TOKEN": created["token"]})
    assert me["data"]["me"]["name"] == created["owner"]
