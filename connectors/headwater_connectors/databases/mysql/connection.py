"""Connecting, and the driver's errors, each as one sentence."""

import math
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pymysql
from pymysql.cursors import SSCursor

from headwater_connectors.databases.mysql import codes
from headwater_connectors.databases.mysql.session import MySqlSession, time_limit
from headwater_connectors.kit.base import ScanError, Target
from headwater_connectors.kit.relational import failures
from headwater_connectors.kit.relational.server_address import ServerAddress
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.wording import first_line

_EXAMPLE = "mysql://user@host:3306/database"
_PASSED_ON = ("unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "ssl_key_password")
#: Other tools' URLs have a `charset`. We always read UTF-8.
_PARAMETERS = (*_PASSED_ON, "ssl-mode", "ssl_mode", "charset")
_SSL_MODES: dict[str, dict[str, Any]] = {
    "DISABLED": {"ssl_disabled": True},
    "PREFERRED": {},
    "REQUIRED": {"ssl": {"verify_mode": False}},
    "VERIFY_CA": {"ssl_verify_cert": True},
    "VERIFY_IDENTITY": {"ssl_verify_cert": True, "ssl_verify_identity": True},
}
_CAUSES = {
    1044: "{server} does not let this user use the database {database}.",
    1045: "{server} refused the user name or the password.",
    1698: "{server} refused the user name or the password.",
    1049: "{server} has no database {database}.",
    1130: "{server} does not admit connections from this machine.",
}


@contextmanager
def open_session(target: Target, settings: ConnectorSettings) -> Iterator[MySqlSession]:
    address = ServerAddress.parse(target.address, _EXAMPLE, _PARAMETERS)
    connection = _connect(address, target.password, settings)
    try:
        _restrict(connection, settings)
        yield MySqlSession(connection, address.system, settings)
    except pymysql.Error as error:
        raise ScanError(_explain_reading(error, settings)) from None
    finally:
        with suppress(pymysql.Error):
            connection.close()


def _connect(address: ServerAddress, password: str | None, settings: ConnectorSettings) -> Any:
    given = address.parameters
    is_local = address.system.is_local or "unix_socket" in given
    usual_mode = "VERIFY_CA" if "ssl_ca" in given else "PREFERRED" if is_local else "REQUIRED"
    chosen_mode = given.get("ssl-mode") or given.get("ssl_mode")
    mode = chosen_mode or usual_mode
    if mode.upper() not in _SSL_MODES:
        raise ScanError(f"The URL's ssl-mode must be one of {', '.join(_SSL_MODES)}.")
    options: dict[str, Any] = {name: given[name] for name in _PASSED_ON if name in given}
    options |= _SSL_MODES[mode.upper()]
    try:
        connection = pymysql.connect(
            host=address.host,
            port=address.port or 0,
            user=address.user,
            # The driver would encode it as Latin-1.
            password=(password or "").encode(),
            database=address.path[0] if address.path else None,
            charset="utf8mb4",
            # No transaction, so no lock outlives its statement.
            autocommit=True,
            cursorclass=SSCursor,
            program_name="headwater",
            connect_timeout=settings.connect_timeout_seconds,
            read_timeout=settings.connect_timeout_seconds,
            **options,
        )
    except (pymysql.Error, OSError, RuntimeError, ValueError) as error:
        message = _explain_connecting(error, address, settings)
        if not chosen_mode and "SSL is required" in str(error):
            message += f" {failures.tls_is_needed('ssl-mode=DISABLED')}"
    else:
        # The driver has one limit for the greeting and for queries, and no way to change it.
        patience = settings.statement_timeout_seconds + settings.connect_timeout_seconds
        connection._read_timeout = patience  # type: ignore[attr-defined]
        return connection
    # Raised out here to have no context: the driver's frames hold the password.
    raise ScanError(message)


def _restrict(connection: Any, settings: ConnectorSettings) -> None:
    limit = time_limit(connection, max(settings.statement_timeout_seconds, 0.001))
    with connection.cursor() as cursor:
        cursor.execute("SET SESSION TRANSACTION READ ONLY")
        # The mode and the quoting decide how definitions are printed.
        cursor.execute(
            f"SET SESSION {limit}, lock_wait_timeout = {math.ceil(settings.lock_timeout_seconds)},"
            " sql_mode = '', sql_quote_show_create = 1, sql_select_limit = 18446744073709551615"
        )


def _explain_connecting(
    error: Exception, address: ServerAddress, settings: ConnectorSettings
) -> str:
    place = address.parameters.get("unix_socket") or address.place
    server = f"MySQL at {place}"
    cause = getattr(error, "original_exception", None) or error.__context__
    if sentence := _CAUSES.get(codes.code_of(error)):
        return sentence.format(server=server, database="".join(address.path))
    if isinstance(cause, socket.gaierror):
        return f"The host name {address.host} is not known."
    if isinstance(cause, TimeoutError):
        return f"{server} did not answer in {settings.connect_timeout_seconds} seconds."
    if isinstance(cause, ConnectionRefusedError | FileNotFoundError):
        return f"Nothing is listening at {place}: check the host and the port, and that MySQL runs."
    if isinstance(error, OSError):
        return f"A certificate or key file that the URL names cannot be used: {first_line(error)}."
    return f"Cannot connect to {server}: {codes.message_of(error)}."


def _explain_reading(error: pymysql.Error, settings: ConnectorSettings) -> str:
    if codes.code_of(error) in codes.TIMED_OUT:
        return (
            f"A catalog query was cancelled, or took over {settings.statement_timeout_seconds:g}"
            " seconds (HEADWATER_STATEMENT_TIMEOUT_SECONDS)."
        )
    return f"MySQL's catalog could not be read: {codes.message_of(error)}."
