import pytest

from headwater_connectors.kit.base import ScanError
from headwater_graph.model.records import ScriptRecord, Unread
from tests.connectors.bi.powerbi_tenant import TABLE, Tenant
from tests.connectors.bi.reading import feeds, gaps, outside
from tests.connectors.scanned import scan
from tests.support.stand_in import Answer, busy


@pytest.fixture
def tenant(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    with Tenant() as tenant:
        yield tenant


def test_a_tenant_is_read_through_batches_a_busy_reply_and_an_expired_token(tenant):
    tenant.interrupt(".*getInfo", busy(30))
    tenant.interrupt(".*scanStatus.*", {"status": "Running"})
    tenant.interrupt(".*scanResult.*", Answer({"error": {"code": "TokenExpired"}}, 403))
    scanned = tenant.scan()
    assert [len(batch) for batch in tenant.batches] == [100, 1]
    assert (feeds(scanned, "T", "m"), feeds(scanned, "T", "x")) == ({"T.x"}, {"t.x"})
    [to_report] = [edge for edge in scanned.lineage if edge.to_urn.name == "R"]
    assert (str(to_report.from_urn), to_report.columns_complete) == ("powerbi://w100/M/T", False)
    assert (gaps(scanned), scanned.warnings, len(tenant.sent(".*token"))) == ("", "", 2)


@pytest.mark.parametrize("answer", [Answer(status=500), {"workspaces": []}])
def test_a_failure_half_way_keeps_what_it_could_not_read(tenant, answer):
    tenant.interrupt(".*scanResult.*", answer, after=1)
    unread = {str(record.urn) for record in tenant.scan().of(Unread)}
    assert unread == {"powerbi://w100", "powerbi://w000/R"}


def test_hidden_queries_are_a_gap(tenant):
    tenant.workspaces = {"w": {"datasets": [{"name": "M", "tables": [TABLE | {"source": []}]}]}}
    scanned = tenant.scan()
    assert "Its source is not shown" in gaps(scanned)
    assert [str(record.urn) for record in scanned.of(Unread)] == ["powerbi://w/M/T"]


def test_an_empty_list_fails_the_scan(tenant):
    tenant.workspaces = {}
    with pytest.raises(ScanError, match="lists no workspace"):
        tenant.scan()


def test_saved_results_are_read(shared_dir):
    folder = shared_dir / "data/powerbi"
    many = scan(folder / "scanner_api/scanResult_many_sources.json")
    assert "oracle://localhost/SALESDB.DOMAIN.COM/HR/EMPLOYEES" in outside(many)
    assert {str(script.database) for script in many.of(ScriptRecord)} == {
        "snowflake://xaa48144/GSL_TEST_DB",
        "snowflake://bu20658.ap-southeast-2/OPERATIONS_ANALYTICS",
        "mssql://auprdwhdb/commopsdb",
    }
    mysql = scan(folder / "scanner_api/scanResult_mysql.json")
    assert feeds(mysql, "employees employees", "emp_no") == {"employees.emp_no"}
    example = scan(folder / "scanner_api_docs")
    assert "mssql://sqlserver.database.windows.net/db/db_schema/db_schema_item" in outside(example)
    assert scan(folder).platforms == {"powerbi"}
