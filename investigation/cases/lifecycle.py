"""Opening, editing and closing a case."""

from graph_schema.errors import Conflict, Forbidden, InvalidInput
from graph_schema.store import cases, pins
from graph_schema.store.cases import Case
from graph_schema.store.database import Database, Row, Transaction
from graph_schema.store.ids import new_id
from graph_schema.store.snapshot import Snapshot
from graph_schema.vocabulary import CaseStatus
from investigation.cases.access import change_case, require_case
from investigation.cases.evidence import unpinned_edges
from investigation.writing import checked_name

LONGEST_TITLE = 500
MOST_MEMBERS = 500


def create_case(database: Database, title: str, user: str) -> Case:
    case_id, title = new_id(), _checked_title(title)

    def work(tx: Transaction) -> Case:
        cases.create(tx, case_id, title, user)
        return change_case(tx, case_id, user)

    return database.transact(work)


def update_case(
    snapshot: Snapshot, case_id: str, changes: Row, expected_version: int | None, user: str
) -> Case:
    """`changes` holds the fields to set, with None for one to clear. Closing pins what shows."""
    if any(changes.get(key, "") is None for key in ("title", "status", "restricted", "members")):
        raise InvalidInput("A case's title, status, restriction and members cannot be null.")
    if "title" in changes:
        changes["title"] = _checked_title(changes["title"])
    closing = changes.get("status") == CaseStatus.CLOSED
    require_case(snapshot.database, case_id, user)
    to_pin = unpinned_edges(snapshot, case_id) if closing else []

    def work(tx: Transaction) -> Case:
        case = change_case(tx, case_id, user)
        if expected_version not in (None, case.version):
            raise Conflict(
                f"Someone has edited the case meanwhile: it is at version {case.version}."
            )
        touches_members = "members" in changes or "restricted" in changes
        if touches_members and user not in case.members:
            raise Forbidden("Only a member can restrict a case, or change its members.")
        # Nobody can lock out themselves or the author, so someone can always let others in.
        named = (checked_name(name.strip()) for name in changes.get("members", case.members))
        members = list(dict.fromkeys([*filter(None, named), user, case.author]))
        if len(members) > MOST_MEMBERS:
            raise InvalidInput(f"A case may have at most {MOST_MEMBERS} members.")
        assignee = changes.get("assignee", case.assignee)
        if changes.get("restricted", case.restricted) and assignee not in (None, *members):
            raise InvalidInput("The assignee of a restricted case must be one of its members.")
        pins.pin(tx, case_id, to_pin, user)
        return cases.update(
            tx, case_id, changes | ({"members": members} if touches_members else {})
        )

    return snapshot.database.transact(work)


def reopen_case(database: Database, case_id: str, user: str) -> Case:
    def work(tx: Transaction) -> Case:
        if change_case(tx, case_id, user, even_closed=True).status is not CaseStatus.CLOSED:
            raise Conflict("The case is not closed.")
        return cases.update(tx, case_id, {"status": CaseStatus.OPEN.value})

    return database.transact(work)


def _checked_title(title: str) -> str:
    if not 0 < len(title.strip()) <= LONGEST_TITLE:
        raise InvalidInput(f"A case needs a title of at most {LONGEST_TITLE} characters.")
    return title.strip()
