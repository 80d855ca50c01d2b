"""The other scripts of a database that define the routines which a script calls."""

from collections.abc import Iterator

from headwater_analysis.sql.called_names import routine_names
from headwater_analysis.sql.text.syntax import syntax_of
from headwater_graph.common.digests import digest
from headwater_graph.model.facts import RoutineRead, definition_name, routine_name
from headwater_graph.model.records import ScriptRecord
from headwater_graph.model.urn import Urn
from headwater_workers.resolve.catalog import RecordingCatalog


def _scripts_name(database: Urn, routine: str) -> Urn:
    return routine_name(database, f"scripts that define {routine}")


def definer_facts(script: ScriptRecord, database: Urn) -> list[RoutineRead]:
    """Say which routines a script defines, so that their callers find it and see it change."""
    names = sorted(routine_names(script.text))
    version = definition_name(digest(script.text, *script.search_path)) if names else database
    return [RoutineRead(version, _scripts_name(database, name)) for name in names]


def definers_of(
    name: str, caller: ScriptRecord, database: Urn, catalog: RecordingCatalog
) -> Iterator[str]:
    """Yield each script that may define a routine, after a USE where its schema is another."""
    for script in catalog.scripts_behind(_scripts_name(database, name)):
        use = ""
        if script.search_path and script.search_path[:1] != caller.search_path[:1]:
            quote = "`" if syntax_of(caller.dialect).double_quoted_strings else '"'
            use = f"USE SCHEMA {quote}{script.search_path[0].replace(quote, quote * 2)}{quote};\n"
        yield use + script.text
