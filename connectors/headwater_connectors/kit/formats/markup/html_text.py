"""The text of HTML, on the lines that it has in the markup."""

import re
from html import unescape
from html.parser import HTMLParser

#: Parts what a tag parts. A space alone would let four cells of years pass for a card number.
BREAK = " | "

#: These may begin or end within a word.
_INLINE = re.compile(
    r"a|abbr|b|bd[io]|big|cite|code|del|em|font|i|ins|kbd|mark|nobr|o:p|q|s|samp|small|span|strike"
    r"|strong|su[bp]|tt|u|var|wbr"
)
#: The parser would drop these: `<ada@example.com>`, a declaration, an end tag with more in it.
_NO_TAG = re.compile(r"<(?![A-Za-z][A-Za-z:_-]*+\d?[\s/>]|/[A-Za-z][A-Za-z:_-]*+\d?>|!--)")
_LINE_ENTITY = re.compile(r"&(#0*1[03]|#[xX]0*[aAdD]|NewLine);")
_UNSEEN = re.compile("[\u00ad\u200b-\u200d\u2060\ufeff]")
_WRAPPED_NUMBER = re.compile(r"(?<=\b\d{4})[ \t]*\n[ \t]*(?=\d{4}\b)")
_LONG_NUMBER = re.compile(r"(?<!\d)\d{13,19}(?!\d)")
#: A comment, a script or a tag that is still open after so much is taken for text.
_LONGEST_OPEN = 1 << 20


def html_text(markup: str) -> str:
    """Return all that a page could show or hide: text, attributes, scripts and comments."""
    page = PageText()
    page.add(markup)
    page.finish()
    return page.take()


class PageText(HTMLParser):
    """Takes markup a block at a time. Each block ends where no value can go on."""

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[str] = []
        #: What would part a word, such as an inline tag's attributes, waits for the next break.
        self._asides: list[str] = []
        self._previous = ""
        self._keeps_lines = False

    def add(self, markup: str) -> None:
        self.feed(_NO_TAG.sub("&lt;", _LINE_ENTITY.sub(" ", markup)))
        if len(self.rawdata) > _LONGEST_OPEN:
            self.finish()

    def finish(self) -> None:
        """Take what is still open for text. `close` would need quadratic time, or drop it."""
        rest = self.rawdata
        self.reset()
        self.handle_data(unescape(rest))
        self._break("")

    def take(self) -> str:
        """Return the text since the last call."""
        self._break("")
        text = "".join(self._parts)
        self._parts.clear()
        return text if text.isascii() else _UNSEEN.sub("", text).replace("\xa0", " ")

    def take_lines(self) -> str:
        """Like `take`, but keep back a short last line, which the next block may go on with."""
        lines, newline, last = self.take().rpartition("\n")
        if len(last) > _LONGEST_OPEN:
            return lines + newline + last
        self._parts.append(last)
        return lines + newline

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if written := (self.get_starttag_text() or "")[len(tag) + 1 : -1]:
            self._asides.append(unescape(written))
        self._keeps_lines |= tag in ("pre", "textarea")
        if not _INLINE.fullmatch(tag):
            self._break()

    def handle_endtag(self, tag: str) -> None:
        self._keeps_lines &= tag not in ("pre", "textarea")
        if not _INLINE.fullmatch(tag):
            self._break()

    def handle_comment(self, data: str) -> None:
        self._asides.append(unescape(data))

    def handle_data(self, data: str) -> None:
        if self.cdata_elem:
            data = unescape(data)
        elif data[:1].isdigit() and self._previous[-1:].isdigit():
            # A style sheet may show them apart, so each is also examined alone.
            self._asides += _LONG_NUMBER.findall(f"{self._previous[-20:]} {data[:20]}")
        if "\n" in data:
            if not (self._keeps_lines or self.cdata_elem):
                data, wraps = _WRAPPED_NUMBER.subn(" ", data)
                self._asides += ["\n"] * wraps
            line, newline, rest = data.partition("\n")
            self._parts.append(line)
            self._break("")
            data = newline + rest
        self._parts.append(data)
        self._previous = data

    def _break(self, mark: str = BREAK) -> None:
        if self._asides:
            self._parts += (BREAK, BREAK.join(self._asides), BREAK)
            self._asides.clear()
        elif self._previous[-1:] not in ("", "\n"):
            self._parts.append(mark)
        self._previous = ""
