"""Finding one of the demo's cards, on the command line and in the workbench."""

import csv

from playwright.sync_api import expect


def test_a_card_is_found_and_goes_into_a_case_without_entering_an_address(bench, demo_stack):
    cli, page = demo_stack[0], bench.page
    with next(cli.home.rglob("partner_feed.csv")).open() as feed:
        card = next(row["member_ref"] for row in csv.DictReader(feed) if row["member_ref"])

    printed = cli.run("find", stdin=f"\ufeff{card}\r\n", expect=3).stdout
    assert "partner_feed.csv#member_ref" in printed and card not in printed
    refused = cli.run("find", card, expect=2).stderr
    assert "history" in refused and card not in refused

    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    bench.open("/find")
    page.get_by_label("Values, one to a line").fill(card)
    bench.button("Find").click()
    expect(bench.group("Found")).to_contain_text("partner_feed.csv.member_ref")
    bench.button("Add to a case").click()
    bench.check_accessible()
    bench.dialog.get_by_label("Title").fill("One card")
    bench.button("Add", bench.dialog).click()
    bench.link("Open the case").click()
    bench.link("Leads").click()
    bench.button("Show the result").click()
    expect(bench.dialog).to_contain_text("Searched, every row")
    assert not any(card[:12] in each for each in (*addresses, page.url, page.content()))
    logs = "".join(log.read_text(errors="replace") for log in cli.home.rglob("*.log"))
    assert "FIND" in logs and card not in logs
