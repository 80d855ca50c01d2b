"""What `headwater sql` reads and prints."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from headwater_analysis.detection.variables import blanked_variables
from headwater_analysis.sql import (
    ColumnName,
    Relation,
    SchemaCatalog,
    StatementLineage,
    TableName,
    Write,
    analyse_scripts,
    check_dialect,
)
from headwater_analysis.sql.protocol import DottedNames, Json, Schema, answer_line, check_schema
from headwater_analysis.sql.text.decode import decode_script
from headwater_analysis.sql.text.includes import Includes, place_of
from headwater_analysis.sql.unset import needs_of, unset_summary
from headwater_connectors.kit.sql_scripts import is_sql_name
from headwater_graph.common.errors import InvalidInput
from headwater_graph.common.text import NotText

_STDIN = Path("-")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def answer_lines(dialect: str, schema_file: Path | None, settings: Sequence[str]) -> None:
    variables = blanked_variables(settings)
    dialect, schema = check_dialect(dialect), _read_schema(schema_file)
    for line in sys.stdin.buffer:
        if line.strip():
            sys.stdout.write(json.dumps(answer_line(line, dialect, schema, variables)) + "\n")
            # The caller may wait for each answer before it asks again.
            sys.stdout.flush()


def report(
    paths: Sequence[Path],
    dialect: str,
    schema_file: Path | None,
    settings: Sequence[str],
    as_json: bool,
) -> bool:
    """Print the lineage of these SQL files, and return whether every statement could be read."""
    if not paths:
        raise InvalidInput("Name a SQL file or a folder, or - for standard input.")
    dialect, catalog = check_dialect(dialect), SchemaCatalog(_read_schema(schema_file))
    files = list(dict.fromkeys(file for path in paths for file in _files_in(path)))
    includes = Includes(files, _included, dialect)
    whole = {file: includes.resolved(file, _text_of(file)) for file in files}
    files = [file for file in files if not includes.is_absorbed(file)]
    texts = [whole[file] for file in files]
    scripts = analyse_scripts(
        texts, dialect=dialect, catalog=catalog, variables=blanked_variables(settings)
    )
    names = DottedNames(catalog)
    statements = [
        _statement_json(Path(included or file), replace(statement, line=line), names)
        for file, script in zip(files, scripts, strict=True)
        for statement in script.statements
        for included, line in [place_of(whole[file], statement.line)]
    ]
    if as_json:
        print(json.dumps({"statements": statements}, indent=2))
    else:
        _print(statements)
        for line in unset_summary(needs_of(s for each in scripts for s in each.statements)):
            print(_CONTROL_CHARACTERS.sub(" ", line))
        if not dialect and any(statement["problem"] for statement in statements):
            print("It was read as generic SQL. Naming its dialect with --dialect may help.")
    return all(statement["problem"] is None for statement in statements)


def _files_in(path: Path) -> list[Path]:
    if path == _STDIN or not path.is_dir():
        return [path]
    files = sorted(f for f in path.rglob("*") if is_sql_name(f.name) and f.is_file())
    if not files:
        raise InvalidInput(f"There is no .sql file in {path}.")
    return files


def _text_of(path: Path) -> str:
    try:
        return decode_script(sys.stdin.buffer.read() if path == _STDIN else path.read_bytes())
    except NotText as error:
        raise InvalidInput(f"{path}: {error}") from None
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None


def _included(path: Path) -> str | None:
    with suppress(InvalidInput):
        return _text_of(path)
    return None


def _read_schema(path: Path | None) -> Schema:
    if path is None:
        return {}
    try:
        return check_schema(json.loads(_text_of(path)))
    except (ValueError, RecursionError):
        raise InvalidInput(f"{path} is not JSON.") from None


def _statement_json(file: Path, statement: StatementLineage, names: DottedNames) -> Json:
    problem = statement.problem
    return {
        "file": str(file),
        "line": statement.line,
        "complete": statement.complete,
        "writes": [_write_json(write, names) for write in statement.writes],
        "doubts": list(statement.doubts),
        "unset": list(statement.unset),
        "problem": problem
        and {
            "message": problem.message,
            "targets": [names[target] for target in problem.targets],
            "inputs": [names[source] for source in problem.inputs],
        },
    }


def _guess(relation: Relation) -> Json:
    written = relation.guessed_from if isinstance(relation, TableName) else None
    return {"guessed_from": written} if written else {}


def _write_json(write: Write, names: DottedNames) -> Json:
    def dotted(column: ColumnName) -> str:
        return f"{names[column.relation]}.{column.name}"

    return {
        "target": names[write.target],
        "kind": write.kind,
        **_guess(write.target),
        "inputs": [
            {"name": names[i.relation], "complete": i.complete, **_guess(i.relation)}
            for i in write.inputs
        ],
        "direct": [
            {
                "source": dotted(edge.source),
                "column": edge.target_column,
                "derivation": edge.derivation,
                "concealment": edge.concealment,
                "expression": edge.expression,
                "expanded": edge.expanded,
            }
            for edge in write.direct
        ],
        "indirect": [
            {"source": dotted(e.source), "derivation": e.derivation} for e in write.indirect
        ],
        "named": [dotted(column) for column in write.named],
        "hidden_input": write.hidden_input,
    }


def _print(statements: list[Json]) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False, soft_wrap=True)
    shown = [each for each in statements if each["writes"] or not each["complete"]]
    for statement in shown:
        for line, style in _lines(statement):
            console.print(Text(_CONTROL_CHARACTERS.sub(" ", line), style))
        console.print()
    unread = sum(statement["problem"] is not None for statement in shown)
    with_gaps = sum(not statement["complete"] for statement in shown) - unread
    counts = (
        f"{len(shown) - with_gaps - unread} complete, {with_gaps} with gaps, {unread} not read."
    )
    console.print(f"Statements: {counts}" if shown else "No statement moves data.")


def _lines(statement: Json) -> Iterator[tuple[str, str]]:
    place = f"{'stdin' if statement['file'] == '-' else statement['file']}:{statement['line']}"
    for write in statement["writes"]:
        yield f"{place}  {write['target']}  ({write['kind'].lower()})", "bold"
        inputs = [i["name"] + ("" if i["complete"] else " (incomplete)") for i in write["inputs"]]
        yield f"  reads {', '.join(inputs) or 'no other table'}", ""
        for end in (write, *write["inputs"]):
            if written := end.get("guessed_from"):
                name = end.get("name") or end["target"]
                yield f"  guess: {name} is the only known table that fits {written}", "yellow"
        width = max((len(edge["column"]) for edge in write["direct"]), default=0)
        for edge in write["direct"]:
            yield f"  {edge['column']:<{min(width, 40)}} <- {edge['source']}  {_how(edge)}", ""
        roles: dict[str, list[str]] = {}
        for edge in write["indirect"]:
            roles.setdefault(edge["derivation"].lower().replace("_", " "), []).append(
                edge["source"]
            )
        for role, sources in roles.items():
            yield f"  indirect, {role}: {', '.join(sources)}", "dim"
    if not statement["writes"] and not statement["problem"]:
        yield place, "bold"
    for doubt in statement["doubts"]:
        yield f"  gap: {doubt}", "yellow"
    if statement["unset"] and statement["writes"]:
        yield f"  unset: {', '.join(statement['unset'])}", "yellow"
    if problem := statement["problem"]:
        yield f"{place}  not read: {problem['message']}", "red"
        for label, key in (("writes", "targets"), ("reads", "inputs")):
            if problem[key]:
                yield f"  {label} {', '.join(problem[key])}", ""


def _how(edge: Json) -> str:
    words = [edge["derivation"], edge["concealment"], "from *" if edge["expanded"] else None]
    label = ", ".join(word.lower().replace("_", " ") for word in words if word)
    is_plain = edge["derivation"] in ("COPY", "RENAME")
    return f"[{label}]" if is_plain else f"[{label}]  {edge['expression']}"
