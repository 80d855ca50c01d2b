"""The JSON-lines protocol of `headwater sql --jsonl`: one request in, one answer out."""

import json
from collections.abc import Mapping
from typing import Any

from headwater_analysis.detection.variables import blanked_value
from headwater_analysis.sql.batch import SchemaCatalog
from headwater_analysis.sql.model import RESULT, Defaults, Location, Relation, ScriptLineage
from headwater_analysis.sql.script import analyse_script
from headwater_graph.common.errors import InvalidInput

Json = dict[str, Any]
Schema = Mapping[str, list[str]]


def answer_line(
    line: bytes | str,
    dialect: str = "",
    schema: Schema | None = None,
    variables: Mapping[str, str] | None = None,
) -> Json:
    """Answer one request, with an `error` if it is malformed. The arguments are defaults."""
    try:
        request = json.loads(line)
    except (ValueError, RecursionError):
        return {"id": None, "error": "The line is not JSON."}
    if not isinstance(request, dict):
        return {"id": None, "error": "The line is not a JSON object."}
    try:
        return answer({"dialect": dialect, "schema": schema, "variables": variables, **request})
    except InvalidInput as error:
        return {"id": request.get("id"), "error": str(error)}


def answer(request: Json) -> Json:
    for key in ("sql", "dialect", "default_database", "default_schema"):
        if not isinstance(request.get(key), str if key == "sql" else str | None):
            raise InvalidInput(f'"{key}" must be a string.')
    schema = check_schema(request.get("schema") or {})
    catalog = SchemaCatalog(schema)
    lineage = analyse_script(
        request["sql"],
        dialect=request.get("dialect") or "",
        catalog=catalog,
        defaults=_defaults(request.get("default_database"), request.get("default_schema"), schema),
        variables=_checked_variables(request.get("variables") or {}),
        definers=lambda _: (),
    )
    return {"id": request.get("id"), **_edges(lineage, DottedNames(catalog))}


def check_schema(schema: object) -> Schema:
    if isinstance(schema, dict) and all(
        isinstance(columns, list) and set(map(type, columns)) <= {str}
        for columns in schema.values()
    ):
        return schema
    raise InvalidInput("A schema must map each table's name to a list of its columns' names.")


def _checked_variables(variables: object) -> dict[str, str]:
    if isinstance(variables, dict) and set(map(type, variables.values())) <= {str}:
        return {name: blanked_value(name, value) for name, value in variables.items()}
    raise InvalidInput('"variables" must map each name to a string.')


def _defaults(database: str | None, default_schema: str | None, schema: Schema) -> Defaults:
    if default_schema:
        return Defaults(database, (default_schema,))
    prefix = f"{database}.".lower()
    if not database or any(n.lower().startswith(prefix) and n.count(".") > 1 for n in schema):
        return Defaults(database)
    # Names have two levels: database.table.
    return Defaults(None, (database,))


class DottedNames:
    """Dotted names, as long as the SQL, the defaults and the schema make them."""

    def __init__(self, catalog: SchemaCatalog) -> None:
        self._catalog = catalog
        self._names: dict[tuple[str, ...], str] = {}

    def __getitem__(self, relation: Relation) -> str:
        if isinstance(relation, Location):
            return relation.path
        name = self._names.get(relation.parts)
        if name is None:
            name = ".".join(relation.parts)
            listed = self._catalog.name_of(relation) if relation != RESULT else None
            name = listed if listed is not None and len(listed) >= len(name) else name
            self._names[relation.parts] = name
        return name


def _edges(lineage: ScriptLineage, names: DottedNames) -> Json:
    tables: dict[tuple[str, str], None] = {}
    direct: dict[tuple[str, str], None] = {}
    indirect: dict[tuple[str, str], None] = {}
    named: dict[str, None] = {}
    problems = []
    for statement in lineage.statements:
        for write in statement.writes:
            target = names[write.target]
            for source in write.inputs:
                tables[names[source.relation], target] = None
            for edge in write.direct:
                column = edge.source
                direct[
                    f"{names[column.relation]}.{column.name}", f"{target}.{edge.target_column}"
                ] = None
            for shaping in write.indirect:
                indirect[f"{names[shaping.source.relation]}.{shaping.source.name}", target] = None
            for column in write.named:
                named[f"{names[column.relation]}.{column.name}"] = None
        if (problem := statement.problem) is not None:
            problems.append({"line": statement.line, "message": problem.message})
            for relation in problem.targets:
                tables.update(
                    ((names[i], names[relation]), None) for i in problem.inputs if i != relation
                )
    return {
        "tables": list(tables),
        "direct": list(direct),
        "indirect": list(indirect),
        "named": list(named),
        "complete": all(statement.complete for statement in lineage.statements),
        "problems": problems,
        "doubts": [doubt for statement in lineage.statements for doubt in statement.doubts],
        "unset": sorted({name for statement in lineage.statements for name in statement.unset}),
    }
