"""What each engine does differently. A dialect states only where it departs from the default."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from sqlglot.dialects.dialect import Dialect, Dialects, NormalizationStrategy

from headwater_analysis.sql.text.tokens import words
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.platforms import platform_of_dialect


@dataclass(frozen=True, slots=True)
class Rules:
    name: str = ""
    #: What the engine does to an unquoted name.
    fold: Callable[[str], str] = str
    #: Whether two columns may differ in letter case alone.
    exact_columns: bool = False
    exact_tables: bool = False
    #: How many parts a full table name has.
    depth: int = 3
    #: An alias can be used later in its own select list, and in WHERE.
    lateral_aliases: bool = False
    #: Where an alias and a column share a name, the alias is meant.
    aliases_first: bool = False
    #: GROUP BY, HAVING and QUALIFY may name an alias.
    grouping_aliases: bool = True
    #: A CTE may read itself without the word RECURSIVE.
    implicit_recursion: bool = False
    #: A table's alias, used as a value, is its whole row.
    row_references: bool = False
    #: `a.b` may be field `b` of column `a`.
    dotted_fields: bool = False
    #: `FROM t, t.items` reads the elements of an array.
    implicit_unnest: bool = False
    #: UNNEST of an array of structs makes their fields columns.
    unnest_spreads_structs: bool = False
    #: USING leaves the shared column where it stands in the left table.
    using_keeps_order: bool = False
    #: A double-quoted name that is no column is a string.
    quoted_strings: bool = False
    #: A subquery in FROM sees the tables before it without the word LATERAL.
    implicit_lateral: bool = False
    #: INTERSECT binds no tighter than UNION and EXCEPT.
    flat_set_operations: bool = False
    #: One pair of quotes may hold a whole dotted name, and a bare name may hold dashes.
    paths_in_quotes: bool = False
    #: An INSERT without a column list may fill only the table's first columns.
    short_inserts: bool = False
    #: `$1` is the first column, not a parameter.
    numbered_columns: bool = False
    #: In a routine, a variable hides a column of its name.
    variables_first: bool = False
    #: A routine's own variables start with @, which elsewhere marks those of the session.
    marked_variables: bool = False
    #: It has COLUMNS(...), which repeats an expression for many columns.
    column_patterns: bool = False
    #: A function in a select list, such as EXPLODE, may give several columns.
    generators_in_select: bool = False
    #: A quoted name in FROM may be the path of a file.
    reads_paths: bool = False
    #: DUAL is a table of one row, and no asset.
    has_dual: bool = False
    #: What the first column of VALUES is called. The others count on from there.
    first_values_column: str = "column1"
    #: CREATE TABLE (columns) AS matches the query's columns by name, and adds the others.
    declares_by_name: bool = False
    #: A table that is renamed to a bare name moves to the current schema.
    renames_across_schemas: bool = False
    #: What `USE name` chooses: a database, or else a schema.
    uses_databases: bool = False
    #: What the engine calls a column whose name is taken, from the name and a count.
    repeated_column: str = ""
    #: An output column without an alias is named after its function, or the column that it casts.
    names_by_function: bool = False
    #: The schema that a database starts in.
    default_schema: str | None = None
    #: The name of an output column without an alias, from its position. If empty, its SQL.
    unnamed_column: str = "_col_{0}"
    #: Names that look like columns and are not, in lower case.
    pseudo_columns: frozenset[str] = frozenset()
    #: Schemas that hold the session's own tables, in lower case.
    temporary_schemas: frozenset[str] = frozenset()

    def key(self, name: str) -> str:
        """Return the form by which a column, an alias or a CTE is compared."""
        return name if self.exact_columns else name.lower()


_EVERYWHERE = words(
    "current_user session_user system_user current_role current_schema current_catalog "
    "current_date current_time current_timestamp localtime localtimestamp default"
)

_POSTGRES = Rules(
    fold=str.lower,
    exact_columns=True,
    exact_tables=True,
    row_references=True,
    short_inserts=True,
    names_by_function=True,
    unnamed_column="?column?",
    pseudo_columns=words(
        """ctid xmin xmax cmin cmax tableoid user sqlstate sqlerrm tg_argv tg_event tg_level tg_name
        tg_nargs tg_op tg_relid tg_relname tg_table_name tg_table_schema tg_tag tg_when"""
    ),
    temporary_schemas=words("pg_temp"),
)
_MYSQL = Rules(
    declares_by_name=True,
    renames_across_schemas=True,
    has_dual=True,
    first_values_column="column_0",
    variables_first=True,
    exact_tables=True,
    depth=2,
    unnamed_column="",
    pseudo_columns=words("_rowid utc_date utc_time utc_timestamp"),
)
_TSQL = Rules(
    marked_variables=True,
    uses_databases=True,
    grouping_aliases=False,
    implicit_recursion=True,
    pseudo_columns=words("user $action $identity $rowguid"),
)
_HIVE = Rules(
    generators_in_select=True,
    first_values_column="col1",
    fold=str.lower,
    depth=2,
    dotted_fields=True,
    unnamed_column="_c{0}",
    pseudo_columns=words("input__file__name block__offset__inside__file grouping__id"),
)
_SPARK = Rules(
    generators_in_select=True,
    reads_paths=True,
    first_values_column="col1",
    lateral_aliases=True,
    dotted_fields=True,
    unnamed_column="",
    pseudo_columns=words("_metadata grouping__id"),
    temporary_schemas=words("global_temp"),
)
_TRINO = Rules(
    fold=str.lower,
    dotted_fields=True,
    unnest_spreads_structs=True,
    unnamed_column="_col{0}",
    pseudo_columns=words("$path $bucket $partition $file_size $file_modified_time"),
)

_RULES = {
    "": Rules(dotted_fields=True, row_references=True, implicit_recursion=True, has_dual=True),
    "postgres": _POSTGRES,
    "materialize": _POSTGRES,
    "risingwave": _POSTGRES,
    "redshift": Rules(
        fold=str.lower,
        lateral_aliases=True,
        dotted_fields=True,
        implicit_unnest=True,
        short_inserts=True,
        names_by_function=True,
        unnamed_column="?column?",
        pseudo_columns=words("sysdate user current_user_id $path $size"),
    ),
    "mysql": _MYSQL,
    "doris": _MYSQL,
    "starrocks": _MYSQL,
    "singlestore": _MYSQL,
    "sqlite": Rules(
        flat_set_operations=True,
        repeated_column="{0}:{1}",
        implicit_recursion=True,
        using_keeps_order=True,
        quoted_strings=True,
        unnamed_column="",
        pseudo_columns=words("rowid oid _rowid_"),
        temporary_schemas=words("temp"),
    ),
    "duckdb": Rules(
        column_patterns=True,
        reads_paths=True,
        first_values_column="col0",
        implicit_lateral=True,
        uses_databases=True,
        repeated_column="{0}_{1}",
        lateral_aliases=True,
        row_references=True,
        dotted_fields=True,
        using_keeps_order=True,
        unnamed_column="",
        pseudo_columns=words("rowid user"),
        temporary_schemas=words("temp"),
    ),
    "tsql": _TSQL,
    "fabric": _TSQL,
    "oracle": Rules(
        has_dual=True,
        flat_set_operations=True,
        fold=str.upper,
        exact_columns=True,
        exact_tables=True,
        implicit_recursion=True,
        unnamed_column="",
        pseudo_columns=words(
            "rowid rownum level sysdate systimestamp user uid ora_rowscn connect_by_isleaf "
            "connect_by_iscycle dbtimezone sessiontimezone sqlcode sqlerrm ora_login_user "
            "ora_sysevent ora_dict_obj_name ora_dict_obj_owner ora_dict_obj_type ora_database_name "
            "ora_client_ip_address ora_instance_num"
        ),
    ),
    "snowflake": Rules(
        has_dual=True,
        numbered_columns=True,
        uses_databases=True,
        fold=str.upper,
        exact_columns=True,
        exact_tables=True,
        lateral_aliases=True,
        implicit_recursion=True,
        unnamed_column="",
        pseudo_columns=words("level"),
    ),
    "bigquery": Rules(
        paths_in_quotes=True,
        exact_tables=True,
        row_references=True,
        dotted_fields=True,
        implicit_unnest=True,
        unnest_spreads_structs=True,
        unnamed_column="f{0}_",
        pseudo_columns=words("_partitiontime _partitiondate _table_suffix _file_name"),
        temporary_schemas=words("_session"),
    ),
    "hive": _HIVE,
    "spark": _SPARK,
    "spark2": _SPARK,
    "databricks": _SPARK,
    "trino": _TRINO,
    "presto": _TRINO,
    "athena": _TRINO,
    "dune": _TRINO,
    "clickhouse": Rules(
        declares_by_name=True,
        renames_across_schemas=True,
        column_patterns=True,
        exact_columns=True,
        exact_tables=True,
        depth=2,
        lateral_aliases=True,
        aliases_first=True,
        dotted_fields=True,
        using_keeps_order=True,
        unnamed_column="",
        pseudo_columns=words("_part _partition_id _table _path _file _shard_num _sample_factor"),
    ),
    "teradata": Rules(depth=2, lateral_aliases=True),
}

_OTHER_NAMES = {
    "generic": "",
    "ansi": "",
    "sql": "",
    "postgresql": "postgres",
    "pg": "postgres",
    "pgsql": "postgres",
    "plpgsql": "postgres",
    "mariadb": "mysql",
    "sqlite3": "sqlite",
    "mssql": "tsql",
    "sqlserver": "tsql",
    "t-sql": "tsql",
    "synapse": "tsql",
    "plsql": "oracle",
    "sparksql": "spark",
    "hiveql": "hive",
    "googlesql": "bigquery",
}
_KNOWN = frozenset(dialect.value for dialect in Dialects)


def check_dialect(name: str) -> str:
    """Return sqlglot's name for a dialect, empty for generic SQL, or raise `InvalidInput`."""
    wanted = name.strip().lower()
    wanted = _OTHER_NAMES.get(wanted, wanted)
    if wanted not in _KNOWN:
        known = ", ".join(sorted(known or "generic" for known in _KNOWN))
        raise InvalidInput(f"{name!r} is not a known SQL dialect. Known dialects: {known}.")
    return wanted


@cache
def sqlglot_dialect(name: str) -> Dialect:
    return Dialect.get_or_raise(name)


@cache
def rules_of(name: str) -> Rules:
    rules = _RULES.get(name)
    if rules is None:
        upper = sqlglot_dialect(name).normalization_strategy is NormalizationStrategy.UPPERCASE
        rules = replace(_RULES[""], fold=str.upper if upper else str)
    return replace(
        rules,
        name=name,
        pseudo_columns=rules.pseudo_columns | _EVERYWHERE,
        default_schema=platform_of_dialect(name).default_schema,
    )
