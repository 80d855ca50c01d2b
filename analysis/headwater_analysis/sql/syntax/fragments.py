"""Takes out the markers that stand for whole clauses, so that the rest of a statement parses."""

from headwater_analysis.sql.syntax.tokens import NUMBER, QUOTED, STRING, Tokens
from headwater_analysis.sql.text.keywords import STARTERS
from headwater_analysis.sql.text.tokens import words
from headwater_analysis.sql.text.unknowns import MARKER

#: A name or a value follows each of these.
_BEFORE_OPERAND = words(
    """SELECT DISTINCT ALL FROM JOIN ON USING WHERE HAVING QUALIFY AND OR NOT IN IS LIKE ILIKE RLIKE
    REGEXP BETWEEN CASE WHEN THEN ELSE AS BY INTO TABLE VIEW UPDATE SET MERGE INSERT DELETE WITH
    RECURSIVE LIMIT OFFSET TOP INTERVAL EXISTS OVERWRITE COPY USE SCHEMA DATABASE CATALOG TO CLONE
    CALL EXEC EXECUTE IMMEDIATE TRUNCATE ONLY OF ZONE OVER COLUMN ADD RETURN RETURNING FUNCTION
    PROCEDURE CLUSTER LOCATION APPLY REFERENCES STREAM TASK PIPE SYNONYM FOR ESCAPE DIV MOD FIRST
    NEXT ROWS RANGE DEFAULT DICTIONARY FLOW"""
)
_ENDS_OPERAND = frozenset({")", "]", STRING, NUMBER, QUOTED})
_BEFORE_SUBQUERY = frozenset({"", "FROM", "JOIN", "AS", "EXISTS", "UNION", "ALL"})
_SET_OPERATORS = frozenset({"UNION", "ALL", "EXCEPT", "INTERSECT"})
_BEFORE_NUMBER = frozenset({"TOP", "LIMIT", "OFFSET", "BUCKET"})
_AFTER_NUMBER = frozenset({"PERCENT", "PRECEDING", "FOLLOWING", "BUCKETS"})
_AFTER_ALIAS = frozenset({",", ")", "FROM", "ON", "USING"})


def drop_fragments(tokens: Tokens) -> list[str]:
    """Drop each marker that stands where no name or value can, and return those that were."""
    _complete(tokens)
    lone = [index for index, word in enumerate(tokens.words) if MARKER.fullmatch(word)]
    qualifiers = {tokens.words[index] for index in lone if tokens.word(index + 1) == "."}
    dropped: list[str] = []
    for index in lone:
        index -= len(dropped)
        word, before, after = tokens.words[index], tokens.word(index - 1), tokens.word(index + 1)
        if after == "." or (word in qualifiers and before):
            continue
        if _is_fragment(before, after, tokens.word(index + 2)):
            dropped.append(word)
            tokens.splice(index, index + 1)
    return dropped


def _complete(tokens: Tokens) -> None:
    """Spell out each marker that stands for a query, an assignment or a count."""
    has_rows = not {"SELECT", "VALUES", "SET"}.isdisjoint(tokens.words)
    for index in reversed(range(len(tokens))):
        word, before, after = tokens.words[index], tokens.word(index - 1), tokens.word(index + 1)
        if not index or not MARKER.fullmatch(word):
            continue
        if before in _BEFORE_NUMBER or after in _AFTER_NUMBER:
            tokens.splice(index, index + 1, "1")
            continue
        opener = tokens.word(index - 2)
        is_inner = (before, after) == ("(", ")") and opener in _BEFORE_SUBQUERY
        is_last = (
            not after
            and not has_rows
            and (before == "AS" or (tokens.word(0) == "INSERT" and index > 2 and before != "."))
        )
        if is_inner or is_last or (before in _SET_OPERATORS and (after in ("", ")", "UNION"))):
            tokens.splice(index, index, "SELECT * FROM")
        elif before == "SET" and index > 1 and after in ("", "WHERE", "WHEN", "FROM"):
            tokens.splice(index, index, f"{word} =")


def _is_fragment(before: str, after: str, then: str) -> bool:
    last = before.rpartition(" ")[2]
    if not before or (after in STARTERS and last in ("AS", "(", "ALL") and then != "("):
        return True
    if before in _ENDS_OPERAND or (last.isidentifier() and last not in _BEFORE_OPERAND):
        return after not in _AFTER_ALIAS
    # It brings columns with their last comma, and more of them follow.
    return (
        before in (",", "SELECT", "DISTINCT")
        and after.isidentifier()
        and then in (".", "(")
        and (after not in _BEFORE_OPERAND)
    )
