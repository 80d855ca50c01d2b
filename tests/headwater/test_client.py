from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from headwater.client import ApiError, Client

REFUSAL = b'{"errors": [{"message": "Slow down."}]}'


@pytest.mark.parametrize(("asked", "waits"), [("2", [2]), ("61", [])])
def test_a_short_wait_that_the_server_asks_for_is_sat_out(monkeypatch, asked, waits):
    replies, slept = iter([(429, REFUSAL), (200, b'{"data": {"me": 1}}')]), []

    @contextmanager
    def answering(*_):
        status, body = next(replies)
        yield SimpleNamespace(status=status, read=lambda: body, headers={"Retry-After": asked})

    monkeypatch.setattr(Client, "_open", answering)
    monkeypatch.setattr("headwater.client.time", SimpleNamespace(sleep=slept.append))
    client = Client("http://127.0.0.1:1", "token")
    if waits:
        assert client.query("{ me }") == {"me": 1}
    else:
        with pytest.raises(ApiError, match="Slow down"):
            client.query("{ me }")
    assert slept == waits
