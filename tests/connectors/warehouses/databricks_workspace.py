"""A Databricks workspace's REST API, from its documented replies. DuckDB runs its SQL."""

import duckdb
import sqlglot

from tests.connectors.warehouses.told import Told, ago, connector
from tests.support.stand_in import StandIn

TOKEN = "dapi-the-token-of-this-test"
LISTS = "/api/2.1/unity-catalog"
ASSIGNMENT = f"{LISTS}/current-metastore-assignment"
WORKSPACE_ID = 123456789012345
STATEMENTS = "/api/2.0/sql/statements"

_ENDS = ", ".join(
    f"{end}_{part} VARCHAR"
    for end in ("source", "target")
    for part in ("table_catalog", "table_schema", "table_name", "path", "type")
)
_EVENT = f"""{_ENDS}, created_by VARCHAR, event_time TIMESTAMP, event_date DATE,
    direct_access BOOL, workspace_id VARCHAR"""
_TABLES = f"""
    SET TimeZone = 'UTC'; CREATE SCHEMA access; ATTACH ':memory:' AS shop; CREATE SCHEMA shop.sales;
    CREATE MACRO timestamp_millis(n) AS epoch_ms(n);
    CREATE TABLE access.table_lineage ({_EVENT});
    CREATE TABLE access.column_lineage ({_EVENT}, source_column_name TEXT, target_column_name TEXT);
    CREATE TABLE shop.sales.orders AS SELECT range AS id, 'card ' || range AS pan FROM range(300);
    CREATE TABLE shop.sales.copies (id INT, pan VARCHAR)
"""
_TYPE_NAMES = {"BIGINT": "LONG", "HUGEINT": "LONG", "INTEGER": "INT"}


def table(name: str, table_type: str = "MANAGED", columns: str = "id pan", **more) -> dict:
    listed = [
        {"name": each, "type_text": "bigint" if each == "id" else "string", "position": position}
        for position, each in enumerate(columns.split())
    ]
    return {"name": name, "table_type": table_type, "columns": listed[::-1], **more}


class DatabricksWorkspace(StandIn):
    def __init__(self):
        super().__init__()
        self.catalogs = [
            {"name": "system", "catalog_type": "SYSTEM_CATALOG"},
            {"name": "shop", "catalog_type": "MANAGED_CATALOG", "owner": "admins"},
        ]
        made_in = {
            "view.catalogAndNamespace.part.0": "shop",
            "view.catalogAndNamespace.part.1": "sales",
        }
        self.tables = {
            "information_schema": [table("tables")],
            "default": [],
            "sales": [
                table("orders"),
                table("copies"),
                table(
                    "landed",
                    "EXTERNAL",
                    storage_location="s3://lake/in",
                    data_source_format="PARQUET",
                ),
                table("remote", "FOREIGN"),
            ],
            "bi": [
                table(
                    "report",
                    "VIEW",
                    "card",
                    view_definition="select sha2(pan, 256) from orders",
                    properties=made_in,
                ),
                table("hidden", "VIEW", "card", browse_only=True),
            ],
        }
        self.queries, self._results = [], []
        self._engine = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
        self._engine.execute(_TABLES)
        self.require("Authorization", f"Bearer {TOKEN}")
        self.on("GET", f"{LISTS}/(catalogs|schemas|tables)", self._list)
        self.on("GET", ASSIGNMENT, {"workspace_id": WORKSPACE_ID, "metastore_id": "m1"})
        self.on("POST", STATEMENTS, self._start)
        self.on("GET", rf"{STATEMENTS}/\d+", self._finished)
        self.on("GET", rf"{STATEMENTS}/\d+/result/chunks/\d+", self._chunk)
        self.on("POST", rf"{STATEMENTS}/\d+/cancel", {})
        self.most_rows = None

    def url(self, path: str = "?warehouse=w1", account: str = "token") -> str:
        return self.address("databricks", account, path)

    def connector(self, path: str = "?warehouse=w1", **how):
        return connector(self.url(path), TOKEN, **how)

    def scan(self, *path, **how) -> Told:
        return Told(self.connector(*path, **how))

    def event(
        self, source, target, *pairs, at=None, target_type="TABLE", direct=True, of=WORKSPACE_ID
    ) -> None:
        def end(name):
            if name and "/" not in name:
                return ["shop", *name.split("."), "s3://managed/storage"][-4:]
            return [None, None, None, name]

        at = (at or ago(hours=2)).replace(tzinfo=None)
        row = [*end(source), "TABLE", *end(target), target and target_type, "etl", at, at.date()]
        row += [direct, str(of)]
        for name, values in (("table", row), *(("column", [*row, *pair]) for pair in pairs)):
            marks = ", ".join("?" * len(values))
            self._engine.execute(f"INSERT INTO access.{name}_lineage VALUES ({marks})", values)

    def _list(self, request):
        """The first page is empty, as any page may be."""
        what = request.path.rpartition("/")[2]
        items = {
            "catalogs": self.catalogs,
            "schemas": [{"name": name} for name in self.tables],
            "tables": self.tables.get(request.query.get("schema_name")),
        }[what]
        if "page_token" not in request.query:
            return {"next_page_token": "0"}
        start = int(request.query["page_token"])
        more = {"next_page_token": str(start + 3)} if start + 3 < len(items) else {}
        return {what: items[start : start + 3], **more}

    def _start(self, request):
        self.queries.append(query := request.json["statement"])
        [sql] = sqlglot.transpile(query.replace("system.access", "access"), "databricks", "duckdb")
        cursor = self._engine.execute(sql.replace("TABLESAMPLE (", "TABLESAMPLE BERNOULLI ("))
        columns = [
            {"name": name, "type_name": _TYPE_NAMES.get(str(kind), "STRING")}
            for name, kind, *_ in cursor.description
        ]
        rows = [[None if v is None else str(v) for v in row] for row in cursor.fetchall()]
        self._results.append((columns, rows[: self.most_rows], rows != rows[: self.most_rows]))
        return {"statement_id": str(len(self._results) - 1), "status": {"state": "PENDING"}}

    def _finished(self, request):
        number = int(request.path.rpartition("/")[2])
        columns, _, is_cut = self._results[number]
        manifest = {"schema": {"columns": columns}, "truncated": is_cut}
        done = {"statement_id": str(number), "status": {"state": "SUCCEEDED"}}
        return done | {"manifest": manifest, "result": self._part(number, 0)}

    def _chunk(self, request):
        *_, number, _, _, index = request.path.split("/")
        return self._part(int(number), int(index))

    def _part(self, number: int, index: int) -> dict:
        rows = self._results[number][1]
        part = {"data_array": rows[:2] if index == 0 else rows[2:]} if rows else {}
        link = f"{STATEMENTS}/{number}/result/chunks/1?row_offset=2"
        return part | ({"next_chunk_internal_link": link} if index == 0 and rows[2:] else {})
