"""`headwater case`, on the demo."""

from tests.support.values import card_numbers

LEAKED = "partner_feed.csv.member_ref"


def test_a_case_from_the_upload_to_the_verified_report(cli):
    analyst = cli.run("token", "create", "--role", "analyst", "--owner", "bo", "--days", 1).stdout
    env = {"HEADWATER_TOKEN": analyst.strip()}

    def case(*arguments, **options):
        return cli.run("case", *arguments, env=env, **options)

    case_id = case("create", "Partner feed").stdout.strip()
    matches = case("upload", case_id, cli.home / "demo/exports/partner_feed.csv").stdout
    assert "Identical to file://" in matches
    assert "payments#card_number" in matches
    assert "5 assets" in case("add", case_id, LEAKED, "--lineage", "upstream").stdout
    assert case("path", LEAKED, "payments.card_number").stdout.count("→") == 4

    edge = cli.json(
        "case", "draw", LEAKED, "s3://p/in.csv#ref", "--case", case_id, "--tentative", env=env
    )
    assert "(M)" in cli.run("trace", LEAKED, "--downstream", "--case", case_id).stdout
    assert "(tentative)" not in case("confirm", edge["id"]).stdout
    assert "1 edge" in cli.run("trace", LEAKED, "--downstream", "--no-manual").stdout
    assert "Weekly" in case("redraw", edge["id"], "--kind", "send", "--note", "Weekly").stdout
    case("erase", edge["id"])

    noted = case("note", case_id, f"Saw {card_numbers(1)[0]}")
    assert ("blanked" in noted.stderr, noted.stdout) == (True, "Saw [CARD_NUMBER blanked]\n")
    hypothesis = case("hypothesis", case_id, "The view").stdout.strip()
    case("argue", hypothesis, "for", "It renames the column", "--asset", LEAKED)
    case("judge", hypothesis, "supported")
    case("edit", case_id, "--severity", "high", "--restrict")
    assert case_id not in cli.run("case", "list").stdout
    case("close", case_id, "--conclusion", "Mend the view")
    assert all(
        part in case("show", case_id).stdout for part in ("Mend the view", "supported", "Lineage")
    )
    assert "locked" in case("note", case_id, "Late", expect=1).stderr

    report = cli.cwd / "report.csv"
    case("export", case_id, "-o", report)
    assert "as bo exported it" in case("verify", report).stdout
    report.write_bytes(report.read_bytes().replace(b"Mend", b"Keep"))
    assert "altered" in case("verify", report, expect=3).stdout
    assert "exportCase" in case("timeline", case_id).stdout
    assert "(in a restricted case)" in cli.run("audit").stdout
