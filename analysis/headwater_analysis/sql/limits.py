"""How large a statement may be. Past a limit it is refused by name, and the script goes on."""

#: Both are counted after the rows of constants in an INSERT's VALUES are left out.
MAX_CHARACTERS = 4_000_000
MAX_TOKENS = 250_000
#: Brackets and CASE expressions inside each other.
MAX_NESTING = 300
#: Subqueries and CTEs inside each other. CTEs that read each other do not count.
MAX_QUERY_DEPTH = 80
#: In one select list, once its stars are expanded.
MAX_COLUMNS = 20_000
#: Columns followed through one statement, counted again at each query that they pass.
MAX_STEPS = 5_000_000
#: How often a loop is read, or a script whose routines call each other.
MAX_ROUNDS = 6
#: How often a template is read, to take in every arm of its unknown branches.
MAX_READINGS = 32
#: Folding dynamic SQL: the forms of one string, and the length of each.
MAX_FOLDED_TEXTS = 32
MAX_FOLDED_CHARACTERS = 500_000
#: For one script: the work on its strings, and the statements that strings and calls add to it.
MAX_FOLDING_STEPS = 1_000_000
MAX_EXPANDED_STATEMENTS = 10_000
#: Calls and strings that run inside each other, or files that include each other.
MAX_CALL_DEPTH = 6
#: Of all the files that one script includes.
MAX_INCLUDED_CHARACTERS = 10_000_000
#: Of an edge's expression. A longer one ends in an ellipsis.
MAX_EXPRESSION_CHARACTERS = 1_000

#: How many statements are remembered, and how many tokens each may have.
CACHED_STATEMENTS = 2_000
MAX_CACHED_TOKENS = 2_000


class Unreadable(Exception):
    """The statement cannot be analysed. The message is one sentence that quotes no literal."""


class TooLarge(Unreadable):
    def __init__(self, limit: int, unit: str) -> None:
        super().__init__(f"The statement is over the limit of {limit:,} {unit}.")
