"""SQL text and a catalog in, lineage out. Pure."""

from sql_lineage.batch import SchemaCatalog, analyse_scripts
from sql_lineage.dialects import check_dialect
from sql_lineage.model import (
    RESULT,
    Catalog,
    ColumnName,
    Defaults,
    DefinedColumn,
    Definition,
    DirectEdge,
    ForeignKey,
    IndirectEdge,
    Input,
    Location,
    Problem,
    Relation,
    ScriptLineage,
    Shape,
    StatementLineage,
    TableName,
    Write,
)
from sql_lineage.script import PARSER_VERSION, analyse_script

__all__ = [
    "PARSER_VERSION",
    "RESULT",
    "Catalog",
    "ColumnName",
    "Defaults",
    "DefinedColumn",
    "Definition",
    "DirectEdge",
    "ForeignKey",
    "IndirectEdge",
    "Input",
    "Location",
    "Problem",
    "Relation",
    "SchemaCatalog",
    "ScriptLineage",
    "Shape",
    "StatementLineage",
    "TableName",
    "Write",
    "analyse_script",
    "analyse_scripts",
    "check_dialect",
]
