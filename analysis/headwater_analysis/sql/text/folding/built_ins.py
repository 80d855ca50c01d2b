"""The engines' own routines: those that run SQL or send data away, and those that move none."""

import re
from collections.abc import Callable
from typing import NamedTuple

from headwater_analysis.sql.text.folding.calls import Call
from headwater_analysis.sql.text.piece import Execution, Unseen
from headwater_analysis.sql.text.tokens import words

#: Gives an expression's text, if it has just one and that is wholly known.
Constant = Callable[[str], str | None]

_REMOTE = "It runs SQL on another server, whose name is not known."
_MAILED = "It sends data away by mail."
_SHELL = "It runs a shell command, which may move any data."
_JOB_STEP = "The job's step is not SQL, and may move any data."

_MOVES_NOTHING = re.compile(
    r"""(?x) (?:^|\.) (?:
      (?:dbms_(?:output|stats|application_info|lock|session|mview|metadata|debug|profiler|monitor
          |transaction|random|lob|utility|rls|redact|scheduler|job|sql|assert)|utl_recomp) \. \w+
    | utl_file \. \w+
    | sp_(?:\w+extendedproperty|help\w*|configure|(?:add|drop)(?:srv)?role(?:member)?|refresh\w+
          |recompile|updatestats|autostats|(?:get|release)applock|changedbowner|spaceused|who2?
          |(?:add|drop|grant|revoke)(?:user|login|dbaccess|message|type)|(?:un)?bind(?:rule|default)
          |(?:add|delete|update|start|stop|attach)_(?:job|jobserver|(?:job)?schedule|category)
          |reset_connection|unprepare|describe_\w+|(?:columns|tables|datatype_info)(?:_100)?|[pf]keys
          |fulltext_\w+|\w+option|set_session_context|settriggerorder|xml_removedocument|rename)
    | system\$(?:wait|log\w*|set_return_value) | bq\.(?:abort_session|refresh_materialized_view)
    ) $"""
)
_SENDS_DATA = re.compile(
    r"""(?x) (?:^|\.) (?:
      (?!utl_file\.(?:fclose|fflush|new_line|fremove|fgetattr|fseek))
      (?:utl_(?:file|mail|smtp|http|tcp)|dbms_(?:datapump|cloud|pipe|aq|file_transfer)|apex_mail)\.\w+
    | sp_send_dbmail | xp_\w+ | sp_oa\w+ | sp_execute_external_script | table_import_from_s3
    | dbms_lob\.(?:clob2file|load\w*fromfile) | add_system_versioning
    | lo_export | pg_file_write | http_post | http_put | system\$send_email
    ) $"""
)
_ONLY_TAKES = re.compile(r"utl_file\.(?:put\w*|fclose|fflush|new_line)|dbms_lob\.\w+temporary")
_BCP = re.compile(r'(?is)\s*bcp(?:\.exe)?\s+("[^"]+"|\S+)\s+(queryout|out|in)\s+("[^"]+"|\S+)(.*)')
_CONNECTION = re.compile(r"(dbname|host|port)\s*=\s*'?([\w.-]+)")


class _Handover(NamedTuple):
    """A routine that is handed SQL."""

    #: The parameter that takes the SQL, and its position.
    name: str
    position: int
    #: The same for the database in which it runs.
    database: tuple[str, int] | None = None
    #: Why the SQL, even where it is known, tells only which tables are used.
    opaque: str | None = None


_HANDOVERS = {
    "cron.schedule": _Handover("command", -1),
    "cron.schedule_in_database": _Handover("command", 2, ("database", 3)),
    "cron.alter_job": _Handover("command", 2, ("database", 3)),
    "timetable.add_job": _Handover("job_command", 2),
    "dblink_exec": _Handover("", 1),
    "dblink_send_query": _Handover("", 1, opaque=_REMOTE),
    "aws_s3.query_export_to_s3": _Handover("query", 0, opaque="It exports rows to a bucket."),
    "sp_add_jobstep": _Handover("@command", 5, ("@database_name", 13)),
    "sp_update_jobstep": _Handover("@command", 5, ("@database_name", 13)),
    "sp_msforeachtable": _Handover("@command1", 0),
    "sp_msforeachdb": _Handover("@command1", 0),
    "sp_send_dbmail": _Handover("@query", 10, opaque=_MAILED),
    "xp_cmdshell": _Handover("", 0, opaque=_SHELL),
    "dbms_scheduler.create_job": _Handover("job_action", 2),
    "dbms_scheduler.create_program": _Handover("program_action", 2),
    "dbms_scheduler.set_attribute": _Handover("value", 2),
    "dbms_job.submit": _Handover("what", 1),
    "dbms_job.isubmit": _Handover("what", 1),
    "dbms_job.what": _Handover("what", 1),
    "dbms_job.change": _Handover("what", 1),
    "dbms_sql.parse": _Handover("statement", 1),
    "dbms_utility.exec_ddl_statement": _Handover("parse_string", 0),
    "dbms_parallel_execute.run_task": _Handover("sql_stmt", 1),
}
#: Those that are called inside a query.
FUNCTIONS = words(
    """schedule schedule_in_database alter_job dblink_exec dblink_send_query query_export_to_s3
    add_job add_system_versioning
    table_import_from_s3 lo_export pg_file_write http_post http_put system$send_email"""
)


def only_takes(call: Call) -> bool:
    """Whether it is a built-in procedure that fills none of its arguments."""
    return _ONLY_TAKES.fullmatch(".".join(call.name[-2:])) is not None


def why_unseen(call: Call, *, is_undefined: bool) -> Unseen | None:
    """Say why a call of a routine that no script defines is a gap, if it is one."""
    name = ".".join(call.name)
    if _SENDS_DATA.search(name):
        return Unseen(f"It calls {name}, which moves data into or out of the database.", False)
    if is_undefined and call.stands_alone and not _MOVES_NOTHING.search(name):
        return Unseen(f"It calls {name}, which none of the SQL that was read defines.")
    return None


def handed_over(call: Call, constant: Constant) -> Execution | None:
    """Return the SQL that a scheduler, a link or a shell is handed by this call."""
    name = ".".join(call.name[-2:]) if ".".join(call.name[-2:]) in _HANDOVERS else call.name[-1]
    if (handover := _HANDOVERS.get(name)) is None:
        return None
    sql = _given(call, handover.name, handover.position)
    if name == "dblink_exec":
        return _over_link(call, constant)
    if sql is None:
        return None
    run = Execution(sql, opaque=handover.opaque)
    if name.startswith("dbms_scheduler"):
        return _scheduled(run, (constant(_given(call, "job_type|program_type|attribute", 1) or "")))
    if name.startswith("dbms_job"):
        return _as_block(run)
    if name.startswith("sp_msforeach"):
        # It puts each table's or database's name in the place of the question mark.
        return Execution(f"REPLACE({sql}, '?', @{name.removeprefix('sp_msforeach')})")
    if name == "xp_cmdshell":
        return Execution(sql, opaque=_SHELL, is_shell=True)
    subsystem = _given(call, "@subsystem", 4) if name.endswith("jobstep") else None
    if subsystem and (constant(subsystem) or "").upper() != "TSQL":
        return Execution(sql, opaque=_JOB_STEP, is_shell=True)
    if handover.database and (database := _given(call, *handover.database)):
        if (known := constant(database)) is None:
            return Execution(sql, opaque="It runs SQL in a database whose name is not known.")
        return Execution(sql, context=(f'USE CATALOG "{known}"',))
    return run


def _given(call: Call, names: str, position: int) -> str | None:
    for argument in call.arguments:
        if argument.name in names.split("|"):
            return argument.value
    placed = [argument.value for argument in call.arguments if argument.name is None]
    return placed[position] if placed and position < len(placed) else None


def _scheduled(run: Execution, kind: str | None) -> Execution | None:
    """Oracle's job by its type, or by the attribute that is set."""
    kind = (kind or "").upper()
    if kind == "STORED_PROCEDURE":
        return Execution(f"'CALL ' || {run.expression} || '()'")
    if kind in ("PLSQL_BLOCK", "SQL_SCRIPT", "JOB_ACTION", "PROGRAM_ACTION"):
        return _as_block(run)
    if kind in ("", "EXECUTABLE", "EXTERNAL_SCRIPT", "BACKUP_SCRIPT"):
        return Execution(run.expression, opaque=_JOB_STEP, is_shell=True)
    return None


def _as_block(run: Execution) -> Execution:
    return Execution(f"'BEGIN ' || {run.expression} || '; END;'")


def _over_link(call: Call, constant: Constant) -> Execution | None:
    given = [a.value for a in call.arguments if a.value.lower() not in ("true", "false")]
    if not given:
        return None
    connection = (constant(given[0]) if len(given) > 1 else None) or ""
    settings = dict(_CONNECTION.findall(connection))
    if "dbname" not in settings:
        return Execution(given[-1], opaque=_REMOTE)
    server = ":".join(filter(None, (settings.get("host"), settings.get("port"))))
    place = f"SERVER '{server}' " if "host" in settings else ""
    return Execution(given[-1], context=(f'USE {place}CATALOG "{settings["dbname"]}"',))


def shell_sql(command: str) -> str | None:
    """Return the SQL that a shell command stands for, if it is a bcp on this server."""
    bcp = _BCP.fullmatch(command)
    if not bcp or re.search(r"[&|]|[-/][Sd]", bcp[4]):
        return None
    rows, file = bcp[1].strip('"'), "'" + bcp[3].strip('"').replace("'", "''") + "'"
    if bcp[2].lower() == "in":
        return f"BULK INSERT {rows} FROM {file}"
    return f"COPY ({rows if bcp[2].lower() == 'queryout' else f'SELECT * FROM {rows}'}) TO {file}"
