"""What fills a model or a snapshot: its dependencies, its SQL and its hooks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from headwater_analysis.sql import analyse_script
from headwater_analysis.sql.templates.jinja.values import is_unknown
from headwater_connectors.kit.relational.sql_text import literal
from headwater_connectors.kit.wording import listed
from headwater_connectors.pipelines.dbt import sql
from headwater_connectors.pipelines.dbt.files import items, mapping
from headwater_connectors.pipelines.dbt.graph import ProjectGraph
from headwater_connectors.pipelines.dbt.lineage.assets import column_name, is_view
from headwater_connectors.pipelines.dbt.lineage.coverage import columns_not_selected
from headwater_connectors.pipelines.dbt.lineage.keys import constraint_keys
from headwater_connectors.pipelines.dbt.nodes import ColumnEdge, Node
from headwater_connectors.pipelines.dbt.project.packages import HOOKS
from headwater_connectors.pipelines.dbt.templates.reader import ParsedCode
from headwater_graph.model.records import (
    ColumnPair,
    GapRecord,
    Record,
    RelationshipRecord,
    ScriptRecord,
)
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Derivation, LineageKind, Method, RelationshipClass

_WRITES = re.compile(r"\b(insert|update|merge|copy|unload|call|exec|execute)\b", re.IGNORECASE)
_COMPILE = "Run `dbt compile`."


def script(graph: ProjectGraph, location: Urn, text: str) -> ScriptRecord:
    warehouse = graph.warehouse
    return ScriptRecord(
        location,
        warehouse.attachments + graph.placed(text),
        warehouse.dialect,
        warehouse.database,
        warehouse.search_path,
        working_directory=str(warehouse.folder) if warehouse.folder else None,
        declares_tables=False,
    )


class ModelLineage:
    def __init__(self, graph: ProjectGraph, node: Node) -> None:
        self._graph = graph
        self._node = node
        self._urn = graph.urns[node.unique_id]
        self._dialect = graph.warehouse.dialect
        self._kind = LineageKind.VIEW if is_view(node) else LineageKind.DERIVED
        self._gaps: list[str] = []
        is_compiled = node.compiled_code and node.language == "sql"
        self._parsed = None if is_compiled else graph.read(node)
        self._inputs = graph.inputs(node, self._parsed)
        self._edges = [e for e in node.column_edges if e.from_node in self._inputs.tables]
        self._sql = self._compiled_sql() if self._parsed is None else self._read_sql(self._parsed)
        self.has_unread_hooks = False

    @property
    def defined_by_sql(self) -> bool:
        return self._sql is not None and not self._node.catalog and not self._edges

    @property
    def reads_undeclared(self) -> bool:
        """Whether its SQL names a table of the project that `depends_on` lacks."""
        graph = self._graph
        declared = {self._urn, *map(graph.urns.get, self._inputs.tables)}
        named = (graph.urn_named.get(name) for name in self._names)
        return any(urn and urn not in declared for urn in named)

    def records(self) -> Iterator[Record]:
        keys = list(constraint_keys(self._graph, self._node))
        yield from keys
        yield from self._hooks()
        yield from self._export()
        yield from self._table_edges({key.to_urn for key in keys})
        if self._sql is not None and not self._edges:
            yield from self._scripts(self._sql)
        missing = (
            f"It reads {name}, which the project does not have." for name in self._inputs.missing
        )
        for detail in (*self._gaps, *missing):
            yield GapRecord(self._urn, detail)

    def _compiled_sql(self) -> str:
        graph, ephemerals = self._graph, dict[str, Node]()
        waiting = list(self._inputs.tables)
        for key in waiting:
            if (node := graph.nodes[key]).is_ephemeral and key not in ephemerals:
                ephemerals[key] = node
                waiting += graph.inputs(node).tables
        relations = {
            f"{sql.EPHEMERAL_PREFIX}{name}".lower(): graph.relations[key]
            for key, node in ephemerals.items()
            for name in (node.name, node.identifier)
        }
        return sql.reading_ephemerals(self._node.compiled_code or "", self._dialect, relations)

    def _read_sql(self, parsed: ParsedCode) -> str | None:
        node, inputs = self._node, self._inputs
        if self._edges:
            return None
        if parsed.hidden_refs and node.depends_on is None:
            self._gaps.append(f"It reads a table whose name only dbt can work out. {_COMPILE}")
        if node.language != "sql":
            if parsed.problem or not inputs.tables:
                cause = parsed.problem or "what its code reads is not known"
                self._gaps.append(f"It is a Python model, and {cause}.")
            return None
        text, whole = sql.without_unknowns(parsed.text, self._dialect)
        if not node.raw_code or not self._are_inputs(parsed):
            text, whole = None, False
        if not whole and not inputs.missing:
            cause = parsed.problem or "only dbt can work out parts of its template"
            cause = cause if node.raw_code else "dbt did not record its SQL"
            self._gaps.append(f"The model has not been compiled, and {cause}. {_COMPILE}")
        return text if text and text.strip() else None

    def _scripts(self, select: str) -> Iterator[ScriptRecord]:
        graph, node = self._graph, self._node
        location = graph.urn.child(node.unique_id)
        if node.resource_type == "snapshot":
            select = sql.as_snapshot(
                select, node.config, lambda n: graph.warehouse.written(n, False)
            )
        if self.defined_by_sql:
            what = "view" if is_view(node) else "table"
            text = f"create {what} {graph.relations[node.unique_id]} as\n{select.strip()}"
            yield replace(script(graph, location, text), defines=self._urn, declares_tables=True)
        else:
            yield self._filling(location, select)
            if others := columns_not_selected(graph, node, select):
                self._gaps.append(
                    f"The catalog lists {listed(others)}, which its SQL does not select."
                    " Run `dbt docs generate` after building it."
                )
        if node.materialized == "incremental" and node.language == "sql":
            yield from self._other_runs(location)

    def _other_runs(self, location: Urn) -> Iterator[ScriptRecord]:
        """Its SQL shows one side of `is_incremental()`, and the template tells the other."""
        runs = {"first": False, "incremental": True}
        by_run = {run: self._graph.read(self._node, incremental=on) for run, on in runs.items()}
        first, later = (parsed.text for parsed in by_run.values())
        if sql.is_same(first, later, self._dialect):
            return
        only_filters = sql.only_adds_filters(first, later, self._dialect)
        for run, parsed in by_run.items():
            if run == "first" and (self._parsed or only_filters):
                continue
            text, whole = sql.without_unknowns(parsed.text, self._dialect)
            if not self._parsed and not self._are_inputs(parsed):
                text, whole = None, False
            if text and not sql.is_same(text, self._sql or "", self._dialect):
                yield self._filling(location.child(run), text)
            if not whole and not self._gaps and (self._parsed or not only_filters):
                self._gaps.append(f"Only dbt can work out its {run} runs, which may differ.")

    def _are_inputs(self, parsed: ParsedCode) -> bool:
        """Variables on dbt's command line can take another branch than the project's own do."""
        found = (self._graph.find(ref, self._node) for ref in parsed.refs)
        return all(node is None or node.unique_id in self._inputs.tables for node in found)

    def _filling(self, location: Urn, select: str) -> ScriptRecord:
        return replace(script(self._graph, location, select), fills=self._urn, fills_as=self._kind)

    def _table_edges(self, keyed: set[Urn]) -> Iterator[RelationshipRecord]:
        graph = self._graph
        accounted_for = self._sql is not None and not self._edges and self._is_read_whole()
        for key, sure in self._inputs.tables.items():
            urn = graph.urns.get(key)
            if urn is None and not self._sql:
                self._gaps.append(f"It reads {key}, whose place is not known.")
            # The SQL names a file better than we can: a pattern may be one scanned dataset.
            if urn is None or urn == self._urn or (urn.rules.holds_files and self._sql):
                continue
            if urn in keyed and not self._is_read(key):
                continue
            pairs = tuple(self._pair(edge) for edge in self._edges if edge.from_node == key)
            yield RelationshipRecord(
                urn,
                self._urn,
                RelationshipClass.LINEAGE,
                Method.DECLARED if sure else Method.HEURISTIC,
                self._kind,
                tuple(dict.fromkeys(pairs)),
                columns_complete=bool(pairs) or (accounted_for and self._is_in_sql(key)),
                sql=self._node.compiled_code if pairs else None,
                dialect=self._dialect if pairs else "",
            )

    def _is_read_whole(self) -> bool:
        """A table that only an unused CTE names gives the model nothing, and must leave no gap.

        Where it does give something, the SQL's own edge says whether that is all known.
        """
        if self._gaps or not sql.may_have_unused_cte(self._sql or "", self._dialect):
            return False
        statements = analyse_script(self._sql or "", dialect=self._dialect).statements
        return bool(statements) and not any(statement.problem for statement in statements)

    def _is_in_sql(self, key: str) -> bool:
        written = sql.names_in(self._graph.relations[key], self._dialect)
        return bool(written) and written <= self._names

    @cached_property
    def _names(self) -> set[str]:
        return sql.names_in(self._sql or "", self._dialect)

    def _is_read(self, key: str) -> bool:
        """dbt counts the table that a constraint points at among the dependencies too."""
        if self._is_in_sql(key) or any(edge.from_node == key for edge in self._edges):
            return True
        if self._parsed is None:
            return False
        found = (self._graph.find(ref, self._node) for ref in self._parsed.refs)
        return any(node and node.unique_id == key for node in found)

    def _pair(self, edge: ColumnEdge) -> ColumnPair:
        graph = self._graph
        read = column_name(graph, graph.nodes[edge.from_node], edge.from_column)
        if edge.kind == "scan" or not edge.to_column:
            return ColumnPair(read, "", Derivation.FILTER)
        filled = column_name(graph, self._node, edge.to_column)
        copied = Derivation.COPY if read.lower() == filled.lower() else Derivation.RENAME
        return ColumnPair(
            read, filled, {"copy": copied, "mod": Derivation.EXPRESSION}.get(edge.kind)
        )

    def _export(self) -> Iterator[ScriptRecord]:
        """dbt-duckdb writes an `external` model to a file."""
        graph, node = self._graph, self._node
        if node.materialized != "external":
            return
        location, form = node.config.get("location"), node.config.get("format") or "parquet"
        if location is None and (root := graph.warehouse.target.get("external_root")):
            location = f"{root}/{node.identifier}.{form}"
        if not isinstance(location, str) or is_unknown(location):
            self._gaps.append("It is written to a file whose place only dbt can work out.")
            return
        text = f"copy {graph.relations[node.unique_id]} to {literal(location)}"
        yield script(graph, graph.urn.child(node.unique_id, "external"), text)

    def _hooks(self) -> Iterator[ScriptRecord]:
        graph, node = self._graph, self._node
        for moment in HOOKS:
            for number, hook in enumerate(items(node.config.get(moment))):
                parsed = graph.read(node, str(mapping(hook).get("sql", hook)))
                if node.depends_on is None:
                    self._inputs.tables |= graph.inputs(node, parsed).tables
                text, whole = sql.without_unknowns(parsed.text, self._dialect)
                if text and text.strip():
                    yield script(graph, graph.urn.child(node.unique_id, f"{moment}-{number}"), text)
                if not whole:
                    self.has_unread_hooks = True
                if not whole and _WRITES.search(parsed.text):
                    self._gaps.append(f"Its {moment} writes data, and only dbt can work out how.")
