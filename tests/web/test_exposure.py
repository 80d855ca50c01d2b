"""What the workbench says of the demo's masks, and reviewing a label."""

from playwright.sync_api import expect

RESET = 'mutation { resetLabel(name: "csv.receipt_hint", label: "CARD_NUMBER") { urn } }'


def test_a_hash_is_recoverable_and_a_label_is_counted_dismissed_and_taken_back(bench, api):
    page = bench.page
    bench.open("/asset", urn=api.asset("csv.match_key")["urn"], direction="UPSTREAM")
    hashing = bench.group("Hops").get_by_role("row").filter(has_text="hash")
    expect(hashing).to_contain_text("recoverable")
    expect(hashing).not_to_contain_text("masked")

    bench.open("/exposure", label="CARD_NUMBER")
    found = page.get_by_role("row").filter(has_text="partner_feed.csv.member_ref")
    expect(found).to_contain_text("examined values")
    bench.button("Review", found).click()
    bench.button("Count every row").click()
    expect(bench.text("rows match.")).to_be_visible()

    hint = "partner_feed.csv.receipt_hint"
    try:
        bench.button("Review", bench.group("Masked").get_by_role("row", name=hint)).click()
        bench.dialog.get_by_role("textbox").fill("Only four digits")
        bench.button("Dismiss the label").click()
        expect(bench.group("Dismissed")).to_contain_text("Only four digits")
        expect(bench.group("Masked")).not_to_contain_text(hint)
        bench.check_accessible()
        bench.button("Take back").click()
        expect(bench.group("Masked")).to_contain_text(hint)
    finally:
        api.query(RESET)
