"""A script in, its lineage out."""

import sqlglot
from sqlglot import exp

from graph_schema.vocabulary import LineageKind
from sql_lineage.model import (
    RESULT,
    Catalog,
    Defaults,
    Input,
    Problem,
    ScriptLineage,
    StatementLineage,
    TableName,
    Write,
)

PARSER_VERSION = f"0+sqlglot{sqlglot.__version__}"


def analyse_script(
    text: str,
    *,
    dialect: str = "",
    catalog: Catalog | None = None,
    defaults: Defaults = Defaults(),  # noqa: B008
) -> ScriptLineage:
    def name(table: exp.Table) -> TableName:
        parts = tuple(part.name for part in table.parts)
        if len(parts) == 1:
            parts = (*defaults.search_path[:1], *parts)
        if len(parts) == 2 and defaults.database:
            parts = (defaults.database, *parts)
        return TableName(parts)

    try:
        trees = sqlglot.parse(text, read=dialect)
    except sqlglot.errors.SqlglotError:
        problem = Problem("The statement could not be parsed.")
        return ScriptLineage((StatementLineage(text, 1, problem=problem),), ())
    statements = []
    for tree in trees:
        if isinstance(tree, exp.Query | exp.Create | exp.Insert):
            ctes = {cte.alias for cte in tree.find_all(exp.CTE)}
            own = None if isinstance(tree, exp.Query) else tree.this.find(exp.Table)
            read = [t for t in tree.find_all(exp.Table) if t is not own and t.name not in ctes]
            inputs = tuple(Input(source, False) for source in dict.fromkeys(map(name, read)))
            write = Write(name(own) if own else RESULT, LineageKind.DERIVED, inputs)
            statements.append(StatementLineage(tree.sql(dialect), 1, (write,)))
    return ScriptLineage(tuple(statements), ())
