import re
from dataclasses import replace

import pytest

from headwater_analysis.detection.pseudonyms import Pseudonyms
from headwater_analysis.sql import RESULT, analyse_script
from headwater_analysis.sql.text.decode import decode_script
from headwater_analysis.sql.text.redact import redact
from headwater_analysis.sql.text.split import split_script
from tests.analysis.sql.test_cases import read_cases as analysed_cases
from tests.analysis.sql.text.pieces import read_cases

CASES = read_cases("redaction.txt")


def layout(script, dialect):
    return [(p.kind, p.line, p.assigns, p.routine) for p in split_script(script, dialect)]


@pytest.mark.parametrize(("dialect", "script", "expected"), CASES)
def test_secrets_are_blanked_once_and_for_all(dialect, script, expected):
    assert redact(script, dialect).splitlines() == expected.splitlines()
    assert redact(expected, dialect) == expected


@pytest.mark.parametrize(
    ("dialect", "script", "expected"),
    CASES + read_cases("splitting.txt") + read_cases("routines.txt"),
)
def test_a_redacted_script_splits_as_before(dialect, script, expected):
    assert layout(redact(script, dialect), dialect) == layout(script, dialect)


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "SELECT 1 WHERE a = 'open' AND d > '2024-01-31 10:00:00+01' AND n = '1,000'"),
        ("postgres", "SELECT 1700000000004, 20240131100003, '10.20.30.40', 0.4111111111111111"),
        ("postgres", "SELECT 4111111111111112, 'GB00WEST12345698765432', to_char(d, 'YYYY-MM')"),
        ("postgres", "SELECT '****' || right(card_no, 4) AS card_no, 'XXX-XX-' AS ssn FROM t"),
        (
            "postgres",
            "UPDATE t SET ssn = overlay(ssn placing '*****' from 1), pan = left(pan, 100)",
        ),
        ("postgres", "SELECT doc ->> 'password', doc #> '{token,id}' FROM t WHERE password <> ''"),
        ("postgres", "SELECT 1 WHERE token_type = 'bearer' AND password_changed_at > '2024-01-01'"),
        ("postgres", "SELECT 1 WHERE kind IN ('password', 'token') AND key = 'colour'"),
        ("postgres", "SELECT CASE WHEN email LIKE '%@%' THEN 'known' ELSE 'unknown' END FROM t"),
        ("postgres", "UPDATE t SET email = split_part(email, '@', 2), phone = doc ->> 'tel'"),
        ("postgres", "CREATE TABLE p PARTITION OF t FOR VALUES IN ('eu')"),
        ("postgres", "-- The password column holds a hash. Token: see the docs.\nSELECT 1"),
        ("mysql", "SELECT a AS 'Email', password 'Shown' FROM t"),
        ("mysql", "SELECT JSON_EXTRACT(doc, '$.password') AS password FROM t"),
        ("duckdb", "SELECT * FROM 's3://b/token=1/a.csv', 'logo@2x.png'"),
        ("postgres", "SELECT 1 WHERE name = 'refund' AND dob < '2000-01-01' AND email LIKE '%@%'"),
        ("postgres", "COPY t TO PROGRAM 'sshpass -e ssh -p 2222 far zip -r a.zip in'"),
        ("postgres", "COPY t TO PROGRAM 'gpg --passphrase-file /k -c | zip -P $ZIP_PASSWORD'"),
        ("spark", "CREATE TABLE t LOCATION 'abfss://raw@lake.dfs.core.windows.net/t'"),
        ("oracle", "BEGIN EXECUTE IMMEDIATE 'DELETE FROM t@far.example.com'; END;"),
    ],
)
def test_what_carries_meaning_stays(dialect, sql):
    assert redact(sql, dialect) == sql


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "COPY t TO '/exports/{email}/{card}.csv' CSV"),
        ("postgres", "COPY t TO '/our exports/refund {card}.csv' CSV"),
        ("postgres", "\\copy (SELECT a FROM t) TO '{email}.csv' CSV"),
        ("postgres", "\\copy t TO out/{card}.csv CSV"),
        ("postgres", "SELECT a AS \"{card}\", b AS c_{card}, doc ->> '{email}' FROM t"),
        ("sqlite", ".import {card}.csv t"),
        ("snowflake", "SELECT * FROM t PIVOT (SUM(a) FOR email IN ('{email}', 'b'))"),
        ("duckdb", "PIVOT t ON email IN ('{email}') USING sum(a)"),
        ("duckdb", "SELECT * FROM read_csv(['{email}.csv'], delim = '|'), '{card}.csv'"),
        ("redshift", "UNLOAD ('SELECT a AS c_{card} FROM t') TO 's3://b/{card}/'"),
    ],
)
def test_a_value_in_a_name_or_a_path_becomes_the_pseudonym_that_a_scan_gives_it(dialect, sql):
    names, values = Pseudonyms(b"key"), {"card": "4111111111111111", "email": "ann@example.com"}
    expected = sql.format(**{kind: names.name(value) for kind, value in values.items()})
    assert redact(sql.format(**values), dialect, names) == expected != sql.format(**values)


@pytest.mark.parametrize(("dialect", "script", "expected"), read_cases("logged.txt"))
def test_logged_sql_keeps_only_the_literals_that_lineage_needs(dialect, script, expected):
    assert redact(script, dialect, logged=True).splitlines() == expected.splitlines()
    assert redact(expected, dialect, logged=True) == expected


def test_logged_sql_has_the_lineage_and_the_masks_that_it_had():
    def lineage(sql, dialect):
        found = analyse_script(sql, dialect=dialect).statements
        writes = [write for statement in found for write in statement.writes]
        direct = [replace(edge, expression=None) for write in writes for edge in write.direct]
        rest = [(write.target, write.inputs, write.indirect) for write in writes]
        return [bool(each.problem) for each in found], direct, rest

    def flows(sql, dialect):
        writes = (write for write in lineage(sql, dialect)[2] if write[0] != RESULT)
        return {(target, each.relation) for target, inputs, _ in writes for each in inputs}

    scripts = [case.values[:2] for case in read_cases("logged.txt")]
    scripts += [case.values[:2] for case in analysed_cases()]
    plain = [(dialect, redact(sql, dialect)) for dialect, sql in scripts]
    changed = [(d, sql, new) for d, sql in plain if (new := redact(sql, d, logged=True)) != sql]
    assert len(changed) > 50
    for dialect, sql, new in changed:
        if lineage(new, dialect) != lineage(sql, dialect):
            # A string that is run may have lost a piece. That must show, and invent nothing.
            assert re.search(r"EXEC|OPEN k FOR|gexec|DBMS_|IDENTIFIER", sql)
            found = analyse_script(new, dialect=dialect).statements
            assert any(each.problem or each.unset for each in found), new
            named = {flow for flow in flows(new, dialect) if not flow[1].unset}
            assert named <= flows(sql, dialect)


def test_nothing_of_a_dumps_rows_is_left(shared_dir):
    dump = decode_script((shared_dir / "data/pagila/pagila-data.sql").read_bytes())
    redacted = redact(dump, "postgres")
    assert "@sakilacustomer" in dump
    assert "@" not in redacted
    assert "\t" not in redacted
    assert layout(redacted, "postgres") == layout(dump, "postgres")
