"""`headwater sql`: the lineage of SQL text, with no server."""


def sql() -> None:
    """Show the lineage of SQL files."""
    raise NotImplementedError
