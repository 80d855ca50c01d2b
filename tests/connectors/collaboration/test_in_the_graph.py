from tests.connectors.collaboration.tools import CARD, CARDS, EXPORT, TOKEN, File
from tests.support.site import stored_text
from tests.support.stand_in import Answer

EXPOSURE = """{ exposure(label: "CARD_NUMBER") {
    places { asset { urn } } unscannedSystems { urn } } }"""


def test_labels_containment_and_a_duplicate_show_and_outlast_failures(site, jira, tmp_path):
    export = tmp_path / "export.csv"
    export.write_text(EXPORT)
    jira.titles[1] = f"Refund {CARD}"
    jira.texts[2] = "It comes from postgres://db/shop/public/orders#card_no, as in OPS-1."
    jira.files.append(File("shot.png", b"\x89PNG", "image/png"))
    site.scan(jira.address())
    site.scan(export)
    project = f"jira://{jira.service.host.replace('127.0.0.1', 'localhost')}/OPS"
    issue = f"{project}/OPS-1"
    comment, file = f"{issue}/comment-1", f"{issue}/0/cards.csv"

    def ends(name, arguments):
        edges = site.relationships(name, arguments)
        return {edge[end]["urn"] for edge in edges for end in ("from", "to")} - {name}

    def exposed():
        exposure = site.query(EXPOSURE)
        assert exposure["unscannedSystems"] == []
        return {place["asset"]["urn"] for place in exposure["places"]}

    places = {f"{comment}#text", f"{file}#pan", f"{project}/OPS-2#title", f"file://{export}#pan"}
    assert exposed() == places
    for part in (comment, file):
        assert ends(part, "class: CONTAINMENT, direction: DOWNSTREAM") == {issue}
    assert ends(file, "class: DUPLICATE") == {f"file://{export}"}
    mentioned = {issue, "postgres://db/shop/public/orders#card_no"}
    assert ends(f"{project}/OPS-3", "class: REFERENCE") == mentioned
    assert site.trace(f"{project}/OPS-3", direction="BOTH").edges == []
    [skipped] = site.query('{ coverage(name: "1.shot.png") { entries { nodes { reason } } } }')[
        "entries"
    ]["nodes"]
    assert "an image" in skipped["reason"]
    stored = stored_text(site.database)
    assert not [each for each in (CARD, CARDS[0], TOKEN, "customer paid") if each in stored]

    jira.service.interrupt(jira.listing, Answer(status=500), after=1)
    site.scan(jira.address(), expect="FAILED")
    jira.service.interrupt(jira.listing, jira.refusal, after=1)
    jira.service.interrupt(jira.download, Answer(status=500))
    assert site.scan(jira.address())["counts"]["retired"] == 0
    assert exposed() == places
    assert ends(file, "class: DUPLICATE") == {f"file://{export}"}

    jira.comments[1] = "Removed."
    site.scan(jira.address())
    assert exposed() == places - {f"{comment}#text"}


def test_a_pattern_of_ones_own_withholds_a_title_and_a_files_name(site, jira):
    site.query(r'mutation { setLabelPattern(label: "BADGE", values: "EMP-\\d{5}") { label } }')
    jira.titles[1] = "Dismissal of EMP-48213"
    jira.files.append(File("EMP-48213.csv", EXPORT.encode(), "text/csv"))
    site.scan(jira.address())
    assert site.asset("OPS-2.title", "labels { name }")["labels"] == [{"name": "BADGE"}]
    assert site.asset("attachment.csv")["kind"] == "FILE"
    assert "48213" not in stored_text(site.database)
