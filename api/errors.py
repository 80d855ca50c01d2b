"""Errors as clients see them: a sentence and a stable code, and never a credential."""

import logging
import re
import traceback
from typing import Any

from graphql import GraphQLError

from graph_schema.credentials import scrub
from graph_schema.errors import AmbiguousName, HeadwaterError, UnknownName

log = logging.getLogger(__name__)

_LONGEST_MESSAGE = 20_000
#: The parser and the validator quote the value that they reject.
_QUOTED_VALUE = re.compile(r"""(["'])((?:(?!\1).)*://(?:(?!\1).)*)\1""")


class Unauthenticated(HeadwaterError):
    code = "UNAUTHENTICATED"


class BadRequest(HeadwaterError):
    code = "BAD_REQUEST"


def describe(error: HeadwaterError) -> dict[str, Any]:
    extensions: dict[str, Any] = {"code": error.code}
    if isinstance(error, AmbiguousName):
        extensions |= {"candidates": list(error.candidates), "totalCount": error.total}
    if isinstance(error, UnknownName):
        extensions["nearest"] = list(error.nearest)
    return {"message": scrub(str(error)[:_LONGEST_MESSAGE]), "extensions": extensions}


def describe_graphql(error: GraphQLError) -> dict[str, Any]:
    cause = error.original_error
    shown = dict(error.formatted)
    if isinstance(cause, HeadwaterError):
        return shown | describe(cause)
    if error.path is None or isinstance(cause, GraphQLError | None):
        message = _QUOTED_VALUE.sub(r"\1...\1", error.message[:1000])
        return shown | {"message": scrub(message), "extensions": {"code": "INVALID_QUERY"}}
    log.error("A resolver failed:\n%s", scrub("".join(traceback.format_exception(cause))))
    message = "Something went wrong in the server. Its log has the details."
    return shown | {"message": message, "extensions": {"code": "INTERNAL"}}
