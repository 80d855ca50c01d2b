"""The flows of Databricks' declarative pipelines, which keep a table up to date from another."""

from headwater_analysis.sql.limits import Unreadable
from headwater_analysis.sql.query import sources
from headwater_analysis.sql.query.analysis import Analysis
from headwater_analysis.sql.query.expressions import shape_by
from headwater_analysis.sql.query.projections import project
from headwater_analysis.sql.query.scope import Scope
from headwater_analysis.sql.statements import dml, updates
from headwater_analysis.sql.statements.writes import Target
from headwater_analysis.sql.syntax.parsing import parse_expressions
from headwater_analysis.sql.syntax.tokens import Tokens, tokenise
from headwater_graph.model.vocabulary import Derivation

#: The words that open each clause after the source, and what its columns do to the rows.
_CLAUSES = {
    ("KEYS",): Derivation.JOIN_KEY,
    ("WHERE",): Derivation.FILTER,
    ("APPLY", "AS", "DELETE", "WHEN"): Derivation.FILTER,
    ("APPLY", "AS", "TRUNCATE", "WHEN"): Derivation.FILTER,
    ("SEQUENCE", "BY"): Derivation.SORT,
    ("IGNORE", "NULL"): None,
    ("COLUMNS",): None,
    ("STORED", "AS"): None,
    ("TRACK", "HISTORY"): None,
}


def create_flow(tokens: Tokens, analysis: Analysis) -> None:
    """Read `CREATE FLOW name AS ...`, with the cursor after the word FLOW."""
    analysis.session.is_pipeline = True
    if not tokens.skip_to("AS"):
        raise Unreadable("The flow's statement could not be found.")
    if tokens.take_any(("APPLY", "AUTO")):
        apply_changes(tokens, analysis)
        return
    insert = tokens.rest()
    for position in (2, 1):
        if insert.word(position) == "ONCE":
            insert.splice(position, position + 1)
    dml.run(insert, analysis)


def apply_changes(tokens: Tokens, analysis: Analysis) -> None:
    """Read `APPLY CHANGES INTO` or `AUTO CDC INTO`, with the cursor after its first word."""
    analysis.session.is_pipeline = True
    if not tokens.take_any(("CHANGES", "CDC")) or not tokens.skip_to("INTO"):
        raise Unreadable("The statement is of a kind that is not understood.")
    target = Target(tokens.take_name(), analysis)
    starts = sorted((at, words) for words in _CLAUSES if (at := tokens.find(*words)) is not None)
    if tokens.peek() != "FROM" or not starts:
        raise Unreadable("The flow's source or its keys could not be found.")
    ends = [*(at for at, _ in starts[1:]), len(tokens)]
    clauses = {
        words: tokens.slice(at + len(words), end)
        for (at, words), end in zip(starts, ends, strict=True)
    }
    picked = clauses.get(("COLUMNS",))
    picked = picked and (picked.take_group() or picked)
    columns = picked.text(0, len(picked)) if picked else "*"
    query = f"SELECT {columns}\n{tokens.text(tokens.at, starts[0][0])}"
    tree, scope = dml.parse_for(analysis, tokenise(query, analysis.rules)), Scope(analysis)
    sources.read_from(tree, scope)
    for words, clause in clauses.items():
        if derivation := _CLAUSES[words]:
            for expression in parse_expressions(clause):
                shape_by(expression, scope, derivation)
    target.write(updates.by_name(project(tree, scope).rows, target))
