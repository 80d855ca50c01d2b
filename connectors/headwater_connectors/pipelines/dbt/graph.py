"""A project's resources with their names in the graph, and what each one reads."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from headwater_analysis.sql.templates.jinja.values import (
    UNKNOWN,
    Function,
    TemplateObject,
    is_unknown,
)
from headwater_connectors.kit.wording import listed
from headwater_connectors.pipelines.dbt import sql
from headwater_connectors.pipelines.dbt.nodes import TABLES, Node, Ref, RefIndex, Resources
from headwater_connectors.pipelines.dbt.templates.python_models import read_python
from headwater_connectors.pipelines.dbt.templates.reader import ParsedCode, Templates
from headwater_connectors.pipelines.dbt.warehouse import Warehouse
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.urn import Urn


@dataclass(slots=True)
class Inputs:
    #: By id, with whether it is sure to be read.
    tables: dict[str, bool] = field(default_factory=dict)
    #: What it refers to that the project does not have.
    missing: list[str] = field(default_factory=list)


class ProjectGraph:
    def __init__(self, resources: Resources, warehouse: Warehouse, templates: Templates) -> None:
        self.resources = resources
        self.nodes = resources.nodes
        self.warehouse = warehouse
        self.templates = templates
        self.urn = Urn.of("dbt", resources.name)
        self._index = RefIndex(resources)
        tables = [node for node in self.nodes.values() if node.resource_type in TABLES]
        if unsure := sorted({node.name for node in tables if _name_stand_ins(node)}):
            resources.notices.append(
                f"Only dbt can work out the full names of {listed(unsure)}, so placeholder names"
                " are used. Run `dbt parse`, and scan again."
            )
        #: Each table as dbt writes it into SQL.
        self.relations = {node.unique_id: warehouse.relation(node) for node in tables}
        self.urns = {key: urn for key, r in self.relations.items() if (urn := self.urn_of(r))}
        #: A source is often a table that the project itself builds, which says more about it.
        self.node_at = {
            self.urns[node.unique_id]: node
            for node in sorted(tables, key=lambda node: node.resource_type != "source")
            if node.unique_id in self.urns and not node.deleted
        }

    @cached_property
    def urn_named(self) -> dict[str, Urn]:
        """The tables that SQL can name, by the form that `sql.names_in` gives."""
        return {
            name: urn
            for key, urn in self.urns.items()
            if not self.nodes[key].is_ephemeral and not urn.rules.holds_files
            for name in sql.names_in(self.relations[key], self.warehouse.dialect)
            if "." in name
        }

    def urn_of(self, relation: str) -> Urn | None:
        try:
            return None if is_unknown(relation) else self.warehouse.urn_of(self.placed(relation))
        except InvalidInput:
            return None

    def placed(self, text: str) -> str:
        """Rewrite SQL with the name that the main database has where `--as` says it runs."""
        warehouse = self.warehouse
        if not warehouse.renamed_to:
            return text
        new = warehouse.written(warehouse.database.name, True)
        return sql.in_database(text, warehouse.dialect, warehouse.target["database"], new)

    def read(self, node: Node, text: str | None = None, *, incremental: bool = False) -> ParsedCode:
        """Parse the node's own code, or a template that belongs to it."""
        if text is None and node.language == "python":
            return read_python(node.raw_code)
        return self.templates.read(
            node.raw_code if text is None else text,
            node.package_name,
            partial(self._relation_for, node),
            this=self._relation_object(node),
            is_incremental=Function(lambda: incremental),
        )

    def find(self, ref: Ref, asking: Node) -> Node | None:
        return self._index.find(ref, asking.package_name)

    def named_in(self, expression: object, asking: Node) -> Node | None:
        """Find the table in a property such as `to: ref('orders')`."""
        refs = self.templates.refs_in(str(expression), asking.package_name)
        return self.find(refs[0], asking) if len(refs) == 1 else None

    def inputs(self, node: Node, parsed: ParsedCode | None = None) -> Inputs:
        inputs = Inputs()
        if node.depends_on is not None:
            self._follow(node.depends_on.nodes, inputs)
            return inputs
        for ref, sure in (parsed or self.read(node)).refs.items():
            if found := self.find(ref, node):
                inputs.tables[found.unique_id] = sure or inputs.tables.get(found.unique_id, False)
            else:
                inputs.missing.append(str(ref))
        return inputs

    def _follow(self, keys: list[str], inputs: Inputs) -> None:
        """A metric, a semantic model or a function stands for the tables behind it."""
        waiting, seen = list(keys), set(keys)
        for key in waiting:
            node = self.nodes.get(key)
            if node is None:
                if key.partition(".")[0] in TABLES:
                    inputs.missing.append(key)
            elif node.resource_type in TABLES:
                inputs.tables[key] = True
            elif node.depends_on:
                waiting += [each for each in node.depends_on.nodes if each not in seen]
                seen.update(node.depends_on.nodes)

    def _relation_for(self, asking: Node, ref: Ref) -> Any:
        found = self.find(ref, asking)
        return self._relation_object(found) if found else UNKNOWN

    def _relation_object(self, node: Node) -> TemplateObject:
        relation = self.relations.get(node.unique_id, UNKNOWN)
        names = {"database": node.database, "schema": node.schema_name}
        names |= dict.fromkeys(("identifier", "name", "table"), node.identifier)
        result = TemplateObject({**names, "render": Function(lambda: relation)}, relation)
        # Without its database, it is still the same table.
        include = Function(lambda **parts: result if parts.keys() <= {"database"} else UNKNOWN)
        result.attributes["include"] = include
        return result


def _name_stand_ins(node: Node) -> bool:
    """Whether it needed any."""
    if not is_unknown([node.database, node.schema_name, node.identifier]):
        return False
    stand_in = f"unknown_{node.source_name or node.config.get('schema') or node.package_name}"
    stand_in = stand_in.replace(UNKNOWN, "schema")
    node.database = stand_in if is_unknown(node.database) else node.database
    node.schema_name = stand_in if is_unknown(node.schema_name) else node.schema_name
    node.identifier = node.name if is_unknown(node.identifier) else node.identifier
    return True
