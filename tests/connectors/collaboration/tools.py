"""Stand-ins for the three tools. Each holds three posts, of which the first has three comments or
replies and one attachment, and sends two items at a time.
"""

from dataclasses import dataclass, field
from urllib.parse import quote

from headwater_analysis.detection import Detector
from headwater_connectors.collaboration.confluence import ConfluenceConnector
from headwater_connectors.collaboration.jira import JiraConnector
from headwater_connectors.collaboration.slack import SlackConnector
from headwater_connectors.kit.base import Examining, Target
from headwater_graph.model.records import AssetRecord, ProfileRecord, RelationshipRecord, Unread
from tests.connectors.scanned import Scanned
from tests.support.stand_in import Answer, StandIn, paged
from tests.support.values import card_numbers

TOKEN = "a-token-of-these-tests"
CARD, *CARDS = card_numbers(31)
EXPORT = "".join(f"{line}\n" for line in ["id,pan", *map("{0[0]},{0[1]}".format, enumerate(CARDS))])
COMMENTS = ["Looking into it.", f"The customer paid with {CARD} yesterday.", "Done."]


@dataclass
class File:
    name: str
    content: bytes
    media_type: str = "application/octet-stream"


def path_of(urn) -> str:
    return "/".join(urn.segments) + (f"#{urn.column}" if urn.column else "")


class Read(Scanned):
    """A scan, and what detection makes of its texts and files."""

    def __init__(self, connector):
        connector.examining = Examining(Detector(b"key"))
        super().__init__(list(connector.scan()))
        self.connector = connector
        self.by_path = {path_of(each.urn): each for each in self.of(AssetRecord)}
        self.kept = {path_of(each.urn) for each in self.of(Unread)}
        profiles = {path_of(each.urn): each for each in self.of(ProfileRecord)}
        self.not_sampled = {
            path: each.not_sampled for path, each in profiles.items() if each.not_sampled
        }
        self.labels = {
            (f"{path}#{column.name}".rstrip("#"), finding.label)
            for path, each in profiles.items()
            for column in each.columns
            for finding in column.findings
        }

    @property
    def references(self) -> set[tuple[str, str, str]]:
        edges = self.of(RelationshipRecord)
        assert {edge.relationship_class for edge in edges} <= {"REFERENCE"}
        return {(path_of(edge.from_urn), path_of(edge.to_urn), edge.method) for edge in edges}


@dataclass
class Tool:
    service: StandIn
    cloud: bool = True
    texts: list = field(default_factory=lambda: ["One.", "Two.", "Three."])
    titles: list = field(default_factory=lambda: ["Refund failed", "Second", "Third"])
    comments: list = field(default_factory=lambda: list(COMMENTS))
    files: list = field(default_factory=lambda: [File("cards.csv", EXPORT.encode())])
    #: Further members of the first post.
    extra: dict = field(default_factory=dict)
    root = ""

    def __post_init__(self):
        self.serve()

    def address(self, query=""):
        return self.service.address(self.connector.platform, f":{TOKEN}", self.root + query)

    def open(self, query=""):
        address = self.service.address(self.connector.platform, path=self.root + query)
        return self.connector(Target(address, TOKEN))

    def read(self, query="") -> Read:
        return Read(self.open(query))

    def get(self, path, answer):
        self.service.on("GET", self.root + path, answer)

    def content(self, number):
        file = self.files[int(number)]
        return Answer(file.content, headers={"Content-Type": file.media_type})

    def hide(self):
        self.service.interrupt(self.listing, self.refusal, times=None)


def document(text):
    paragraph = {"type": "paragraph", "content": [{"type": "text", "text": text}]}
    return {"type": "doc", "version": 1, "content": [paragraph]}


def by_offset(key, items):
    def answer(request):
        start, every = int(request.query["startAt"]), items()
        return {"startAt": start, "maxResults": 2, "total": len(every), key: every[start:][:2]}

    return answer


class Jira(Tool):
    connector = JiraConnector
    option, place = "projects", "OPS"
    posts = ("OPS/OPS-1", "OPS/OPS-2", "OPS/OPS-3")
    replies = tuple(f"OPS/OPS-1/comment-{n}" for n in range(3))
    folder = "OPS/OPS-1/{}"
    places, listing = r".*/project(/search)?", r".*/\d/search(/jql)?"
    download = ".*/attachment/.*"
    refusal = Answer({"errorMessages": ["The value does not exist for the field 'project'."]}, 400)
    expired = Answer(
        {"issues": [], "isLast": True, "total": 0},
        headers={"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"},
    )

    def serve(self):
        self.root = "" if self.cloud else "/jira"
        self.service.require("Authorization", f"Bearer {TOKEN}")
        self.get("/rest/api/2/serverInfo", {"deploymentType": "Cloud" if self.cloud else "Server"})
        self.get("/rest/api/2/myself", {"active": True})
        self.projects = [{"id": "10000", "key": "OPS", "name": "Operations"}]
        api = f"/rest/api/{3 if self.cloud else 2}"
        self.get(f"{api}/issue/1/comment", by_offset("comments", self._comments))
        if self.cloud:
            self.get(f"{api}/project/search", by_offset("values", lambda: self.projects))
            self.get(f"{api}/search/jql", self._search)
            self.get(rf"{api}/attachment/content/\d+", self._content)
        else:
            self.get(f"{api}/project", lambda _: self.projects)
            self.get(f"{api}/search", by_offset("issues", self._issues))
            self.get(r"/secure/attachment/\d+/.*", lambda r: self.content(r.path.split("/")[4]))

    def _content(self, request):
        assert request.query == {"redirect": "false"}
        return self.content(request.path.rpartition("/")[2])

    def _search(self, request):
        def wrap(issues, token):
            issues = issues if "fields" in request.query else [{"id": i["id"]} for i in issues]
            last = {"issues": issues, "isLast": not token}
            return last | {"nextPageToken": token} if token else last

        return paged(self._issues(), 2, lambda r: r.query.get("nextPageToken"), wrap)(request)

    def _body(self, text):
        return document(text) if self.cloud and isinstance(text, str) else text

    def _comments(self):
        return [{"id": str(n), "body": self._body(text)} for n, text in enumerate(self.comments)]

    def _issues(self):
        attachments = [
            {
                "id": str(n),
                "filename": file.name,
                "size": len(file.content),
                "mimeType": file.media_type,
                "content": f"https://jira.invalid/jira/secure/attachment/{n}/{quote(file.name)}",
            }
            for n, file in enumerate(self.files)
        ]
        comment = {"comments": self._comments()[:2], "total": len(self.comments)}
        first = {"attachment": attachments, "comment": comment, **self.extra}
        others = {"attachment": [], "comment": {"comments": [], "total": 0}, "environment": None}
        return [
            {
                "id": str(n),
                "key": f"OPS-{n}",
                "fields": {"summary": title, "description": self._body(text)}
                | (first if n == 1 else others),
            }
            for n, (title, text) in enumerate(zip(self.titles, self.texts, strict=False), 1)
        ]


class Confluence(Tool):
    connector = ConfluenceConnector
    option, place = "spaces", "ENG"
    posts = ("ENG/1", "ENG/2", "ENG/3")
    replies = tuple(f"ENG/1/comment-{n}" for n in range(3))
    folder = "ENG/1/att{}"
    places, listing = r".*/spaces?", r".*/spaces/7/pages|.*/api/content"
    download = ".*/download.*"
    refusal = Answer({"errors": [{"status": 404, "code": "NOT_FOUND", "title": "Not Found"}]}, 404)
    expired = Answer({"type": "anonymous", "results": []})

    def serve(self):
        self.root = "/wiki" if self.cloud else "/confluence"
        self.service.require("Authorization", f"Bearer {TOKEN}")
        user = {"type": "known", "accountId" if self.cloud else "userKey": "1"}
        self.get("/rest/api/user/current", user)
        spaces = [{"id": 7, "key": "ENG", "name": "Engineering"}]
        if self.cloud:
            self._list("/api/v2/.*", lambda _: [])
            self._list("/api/v2/spaces", lambda _: spaces)
            self._list("/api/v2/spaces/7/pages", self._pages)
            self._list("/api/v2/pages/1/attachments", self._attachments)
            self._list("/api/v2/pages/1/footer-comments", lambda r: self._comments(r)[:1])
            self._list("/api/v2/footer-comments/0/children", lambda r: self._comments(r)[1:2])
            self._list("/api/v2/pages/1/inline-comments", lambda r: self._comments(r)[2:])
            download = r"/rest/api/content/1/child/attachment/att\d+/download"
            self.get(download, lambda r: self.content(r.path.split("/")[-2][3:]))
        else:
            self._list("/rest/api/content/.*", lambda _: [])
            self._list("/rest/api/space", lambda _: spaces)
            self._list("/rest/api/content", lambda r: self._pages(r) * (r.query["type"] == "page"))
            self._list("/rest/api/content/1/child/attachment", self._attachments)
            self._list(
                "/rest/api/content/1/child/comment",
                lambda r: self._comments(r)[: None if r.query.get("depth") == "all" else 1],
            )
            self.get("/download/attachments/1/.*", lambda r: self.content(r.query["version"]))

    def _list(self, path, items):
        cursor = "cursor" if self.cloud else "start"

        def answer(request):
            def wrap(results, following):
                own = request.path if self.cloud else request.path.removeprefix(self.root)
                links = {"next": f"{own}?{cursor}={following}"} if following else {}
                return {"results": results, "_links": links}

            return paged(items(request), 2, lambda r: r.query.get(cursor), wrap)(request)

        self.get(path, answer)

    def _body(self, request, text):
        asked = request.query.get("body-format" if self.cloud else "expand", "")
        return {"storage": {"value": f"<p>{text}</p>"}} if asked.endswith("storage") else {}

    def _pages(self, request):
        return [
            {"id": str(n), "title": title, "body": self._body(request, text)}
            for n, (title, text) in enumerate(zip(self.titles, self.texts, strict=False), 1)
        ]

    def _comments(self, request):
        return [{"id": str(n), "body": self._body(request, t)} for n, t in enumerate(self.comments)]

    def _attachments(self, _):
        def attachment(n, file):
            details = {"fileSize": len(file.content), "mediaType": file.media_type}
            link = {"download": f"/download/attachments/1/{quote(file.name)}?version={n}"}
            common = {"id": f"att{n}", "title": file.name, "_links": link}
            return common | (details if self.cloud else {"extensions": details})

        return [attachment(n, file) for n, file in enumerate(self.files)]


def slack_error(code, **more):
    return Answer({"ok": False, "error": code, **more})


class Slack(Tool):
    connector = SlackConnector
    option, place = "channels", "C01"
    posts = tuple(f"C01/1760000000.00000{n}" for n in (1, 2, 3))
    replies = tuple(f"C01/1760000000.000001/1760000009.00000{n}" for n in range(3))
    folder = "C01/1760000000.000001/F{}"
    places, listing = ".*/conversations.list", ".*/conversations.history"
    download = "/files-pri/.*"
    refusal = slack_error("not_in_channel")
    expired = slack_error("token_expired")

    def serve(self):
        self.file_origin = self.service.origin
        self.service.require("Authorization", f"Bearer {TOKEN}", slack_error("invalid_auth"))
        self.get("/api/auth.test", {"ok": True, "url": "https://acme.slack.com/", "team_id": "T1"})
        self._list("list", "channels", lambda: [{"id": "C01", "name": "payments"}])
        self._list("history", "messages", self._messages)
        self._list("replies", "messages", self._replies, lambda: self._messages()[:1])
        self.get(self.download, lambda request: self.content(request.path.split("/")[2][4:]))

    def _list(self, method, key, items, on_every_page=list):
        def wrap(page, cursor):
            more = {"has_more": bool(cursor), "response_metadata": {"next_cursor": cursor or ""}}
            return {"ok": True, key: on_every_page() + page} | more

        self.get(
            f"/api/conversations.{method}",
            lambda request: paged(items(), 2, lambda r: r.query.get("cursor"), wrap)(request),
        )

    def _messages(self):
        files = [
            {
                "id": f"F{n}",
                "name": file.name,
                "size": len(file.content),
                "mimetype": file.media_type,
                "url_private": f"{self.file_origin}/files-pri/T1-F{n}/{quote(file.name)}",
            }
            for n, file in enumerate(self.files)
        ]
        first = {"files": files, "reply_count": 3, "thread_ts": "1760000000.000001", **self.extra}
        return [
            {"type": "message", "ts": f"1760000000.00000{n}", "text": text}
            | (first if n == 1 else {})
            for n, text in enumerate(self.texts, 1)
        ]

    def _replies(self):
        return [
            {"ts": f"1760000009.00000{n}", "thread_ts": "1760000000.000001", "text": text}
            for n, text in enumerate(self.comments)
        ]
