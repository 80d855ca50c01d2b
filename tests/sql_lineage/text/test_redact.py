import pytest

from sql_lineage.text.decode import decode_script
from sql_lineage.text.redact import redact
from sql_lineage.text.split import split_script
from tests.sql_lineage.text.pieces import read_cases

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
        ("postgres", "COPY t TO '/exports/ann@example.com/4111111111111111.csv' CSV"),
        ("postgres", "\\copy t TO 'ann@example.com.csv' CSV"),
        ("postgres", "CREATE TABLE p PARTITION OF t FOR VALUES IN ('eu')"),
        ("postgres", "-- The password column holds a hash. Token: see the docs.\nSELECT 1"),
        ("mysql", "SELECT a AS 'Email', password 'Shown' FROM t"),
        ("mysql", "SELECT JSON_EXTRACT(doc, '$.password') AS password FROM t"),
        ("snowflake", "SELECT * FROM t PIVOT (SUM(a) FOR email IN ('ann@example.com', 'b'))"),
        ("duckdb", "PIVOT t ON email IN ('ann@example.com') USING sum(a)"),
        ("duckdb", "SELECT * FROM read_csv(['a/ann@example.com.csv'], delim = '|')"),
        ("duckdb", "SELECT * FROM '4111111111111111.csv', 's3://b/token=1/a.csv'"),
        ("spark", "CREATE TABLE t LOCATION 'abfss://raw@lake.dfs.core.windows.net/t'"),
        ("oracle", "BEGIN EXECUTE IMMEDIATE 'DELETE FROM t@far.example.com'; END;"),
    ],
)
def test_what_carries_meaning_stays(dialect, sql):
    assert redact(sql, dialect) == sql


def test_nothing_of_a_dumps_rows_is_left(shared_dir):
    dump = decode_script((shared_dir / "data/pagila/pagila-data.sql").read_bytes())
    redacted = redact(dump, "postgres")
    assert "@sakilacustomer" in dump
    assert "@" not in redacted
    assert "\t" not in redacted
    assert layout(redacted, "postgres") == layout(dump, "postgres")
