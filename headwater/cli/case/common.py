"""What the commands about cases share."""

from typing import Annotated

import typer

CaseId = Annotated[str, typer.Argument(metavar="CASE", help="Its id, from `headwater case list`.")]
Text = Annotated[str, typer.Argument(metavar="TEXT")]

CASE_FIELDS = """
  id title status severity assignee conclusion restricted members version author createdAt closedAt
"""
EDGE_FIELDS = """
  id from { urn } to { urn } class kind method manual tentative derivation expression sql
  author note source { name } firstSeen retiredAt
"""
