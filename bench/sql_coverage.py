"""How much of a folder's SQL Headwater reads, with no schema and no variables given.

    python -m bench.sql_coverage FOLDER --dialect bigquery [--causes 20] [--show TEXT] [--sample 10]

It counts each statement that reads a table. One that could not be read is counted too, since it
may. The files are analysed together, as `headwater sql FOLDER` does it.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from headwater_analysis.sql import (
    Location,
    Relation,
    StatementLineage,
    analyse_scripts,
)
from headwater_analysis.sql.text.decode import decode_script
from headwater_analysis.sql.text.includes import Includes
from headwater_connectors.kit.sql_scripts import is_sql_name
from headwater_graph.common.text import NotText

#: What gives away a template's variable in a name, whether or not the analysis noticed it.
_PLACEHOLDER = re.compile(r"[{}&%?<\[]|\$\(|(?:^|\.)[:@]|hwvar_", re.IGNORECASE)
#: The parts of a message that differ between statements with one cause.
_PARTICULARS = re.compile(
    r"(?<=columns of ).+?(?= are not)|(?<=[Tt]he column ).+?(?= could| is)|(?<=has a column ).+"
    r"|(?<=temporary table )\S+|(?<=is called ).+|(?<=known columns of )(?!the ).+"
    r"|^\S+(?= is taken)|(?<=function )\S+|(?<= near ).+"
)
_SHOWN_CHARACTERS = 1_500


class Found(NamedTuple):
    file: Path
    statement: StatementLineage


def statements_in(folder: Path, dialect: str) -> list[Found]:
    """Analyse a folder, and list the statements that read a table or may do so."""
    texts = {}
    for file in sorted(folder.rglob("*")):
        if is_sql_name(file.name) and file.is_file():
            with suppress(NotText):
                texts[file] = decode_script(file.read_bytes())
    includes = Includes(texts, {file.resolve(): text for file, text in texts.items()}.get, dialect)
    whole = {file: includes.resolved(file, text) for file, text in texts.items()}
    texts = {file: text for file, text in whole.items() if not includes.is_absorbed(file)}
    scripts = analyse_scripts(list(texts.values()), dialect=dialect)
    return [
        Found(file, statement)
        for file, script in zip(texts, scripts, strict=True)
        for statement in script.statements
        if statement.problem or any(w.inputs or w.hidden_input for w in statement.writes)
    ]


def causes_of(statement: StatementLineage) -> set[str]:
    if statement.problem:
        messages = [f"Not read: {statement.problem.message}"]
    else:
        messages = [*statement.doubts, *filter(None, (w.hidden_input for w in statement.writes))]
    if statement.complete and any(map(_PLACEHOLDER.search, _names_in(statement))):
        messages.append("Complete, with a placeholder as a name.")
    return {_PARTICULARS.sub("…", message) for message in messages}


def _names_in(statement: StatementLineage) -> Iterator[str]:
    for write in statement.writes:
        for relation in (write.target, *(source.relation for source in write.inputs)):
            if not isinstance(relation, Location):
                yield _dotted(relation)
        yield from (column.name for column in write.named if "[" not in column.name)


def _dotted(relation: Relation) -> str:
    return relation.path if isinstance(relation, Location) else ".".join(relation.parts)


def print_shares(statements: list[StatementLineage]) -> None:
    complete = sum(statement.complete for statement in statements)
    lacking = sum(statement.lacks_only_variables for statement in statements)
    print(f"{len(statements):6}         statements read a table, or may")
    for count, label in (
        (sum(statement.problem is None for statement in statements), "read"),
        (complete, "complete"),
        (lacking, "lack only a variable"),
        (complete + lacking, "complete, or lack only a variable"),
    ):
        print(f"{count:6} {count / len(statements):6.1%}  {label}")


def print_statements(found: Iterable[Found]) -> None:
    for file, statement in found:
        print(f"\n--- {file}:{statement.line}\n{statement.sql[-_SHOWN_CHARACTERS:]}")
        for note in (
            *([statement.problem.message] if statement.problem else ()),
            *statement.doubts,
        ):
            print(f"  ! {note}")
        for write in statement.writes:
            inputs = ", ".join(_dotted(source.relation) for source in write.inputs)
            print(f"  {_dotted(write.target)} <- {inputs}")
            for edge in write.direct:
                source = f"{_dotted(edge.source.relation)}.{edge.source.name}"
                print(f"    {edge.target_column} <- {source}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dialect", default="")
    parser.add_argument("--causes", type=int, default=15, help="how many to list (default: 15)")
    parser.add_argument(
        "--show", metavar="TEXT", help="sample statements whose cause has this text"
    )
    parser.add_argument("--sample", type=int, help="print so many, by default of the complete ones")
    arguments = parser.parse_args()
    found = statements_in(arguments.folder, arguments.dialect)
    if not found:
        parser.error(f"No statement in {arguments.folder} reads a table.")
    print_shares([each.statement for each in found])
    causes = Counter(cause for each in found for cause in causes_of(each.statement))
    print("\nCauses, by the statements that have them:")
    for cause, count in causes.most_common(arguments.causes):
        print(f"{count:6}  {cause}")
    if arguments.show:
        pool = [f for f in found if any(arguments.show in c for c in causes_of(f.statement))]
    else:
        pool = [f for f in found if f.statement.complete or f.statement.lacks_only_variables]
    size = arguments.sample or (10 if arguments.show else 0)
    print_statements(random.Random(0).sample(pool, min(size, len(pool))))


if __name__ == "__main__":
    main()
