"""The workbench in a real browser."""

import re
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Locator, Page, expect

from tests.support.programs import REPOSITORY

_AXE = REPOSITORY / "web/workbench/node_modules/axe-core/axe.min.js"
_SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(({impact}) => impact === "serious" || impact === "critical")
    .flatMap(({id, nodes}) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))"""


class Workbench:
    def __init__(self, page: Page, url: str):
        self.page = page
        self.url = url.rstrip("/")
        self.faults: list[str] = []
        page.set_default_timeout(60_000)
        page.on("console", lambda m: m.type == "error" and self.faults.append(m.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("request", self._note_if_foreign)
        page.on("dialog", lambda question: question.accept())

    def _note_if_foreign(self, request):
        if not request.url.startswith((f"{self.url}/", "data:", "blob:")):
            self.faults.append(f"It asked for {request.url}")

    def sign_in(self, token: str) -> None:
        self.page.context.request.get(f"{self.url}/?token={token}")

    def open(self, path: str, **parameters) -> None:
        self.page.goto(f"{self.url}{path}?{urlencode(parameters, doseq=True)}".rstrip("?"))

    def button(self, name: str, within: Locator | None = None) -> Locator:
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def link(self, name: str, within: Locator | None = None) -> Locator:
        return (within or self.page).get_by_role("link", name=name, exact=True)

    def group(self, name: str) -> Locator:
        return self.page.get_by_role("group", name=name, exact=True)

    def text(self, text: str) -> Locator:
        return self.page.get_by_text(text).first

    @property
    def dialog(self) -> Locator:
        return self.page.get_by_role("dialog")

    @property
    def inspector(self) -> Locator:
        return self.page.get_by_role("complementary", name="Edge inspector")

    def node(self, ending: str) -> Locator:
        """A card or a row of the graph, by the end of its URN."""
        return self.page.locator(f'[data-urn$="{ending}"]')

    def expect_cards(self, *titles: str) -> None:
        shown = self.page.locator(".card-title strong")
        for title in titles:
            expect(shown.filter(has_text=re.compile(f"^{re.escape(title)}$"))).to_have_count(1)
        expect(shown).to_have_count(len(titles))

    def export(self, entry: str) -> bytes:
        self.button("Export").click()
        with self.page.expect_download() as download:
            self.button(entry).click()
        return Path(download.value.path()).read_bytes()

    def check_accessible(self) -> None:
        # What is busy is dimmed, and would fail on contrast.
        expect(self.page.locator(".loading, [aria-busy=true]")).to_have_count(0)
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(_AXE.read_text())
        violations = self.page.evaluate(_SERIOUS)
        assert not violations, (self.page.url, violations)
