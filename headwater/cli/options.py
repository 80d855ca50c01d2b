"""Options that several commands share."""

from typing import Annotated

import typer

Variables = Annotated[
    list[str] | None,
    typer.Option(
        "--var",
        metavar="NAME=VALUE",
        help="The value of a variable in the SQL. It can be repeated.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Limit = Annotated[int, typer.Option(min=1, metavar="N", help="List at most this many.")]
NAME_HELP = "A URN, or a dotted suffix like orders.card_no."
AssetName = Annotated[str, typer.Argument(metavar="NAME", help=NAME_HELP)]
Downstream = Annotated[
    bool, typer.Option("--downstream", help="Follow it to where it goes instead.")
]
Depth = Annotated[int | None, typer.Option(min=0, metavar="N", help="Stop after this many hops.")]
MostAssets = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Stop at this many assets (default 5,000).")
]
