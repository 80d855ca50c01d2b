"""The SDK's own client talks to the real stack, over both transports."""

import asyncio
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from headwater.home import Home


@asynccontextmanager
async def connect(cli, transport, mode):
    if transport == "stdio":
        command = StdioServerParameters(
            command=str(cli.executable), args=["mcp"], env=cli.environment()
        )
        async with Client(command, mode=mode) as client:
            yield client
        return
    home = Home(cli.home)
    headers = {"Authorization": f"Bearer {home.token_file.read_text().strip()}"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=120) as http,
        Client(
            streamable_http_client(f"{home.running_url()}/mcp", http_client=http), mode=mode
        ) as client,
    ):
        yield client


@pytest.mark.parametrize(
    ("transport", "mode"), [("stdio", "auto"), ("http", "auto"), ("http", "legacy")]
)
def test_a_client_lists_the_tools_and_gets_a_verdict(cli, transport, mode):
    async def talk():
        async with connect(cli, transport, mode) as client:
            change = {"name": "payments.card_number", "change": "DROP_COLUMN"}
            return (
                (await client.list_tools()).tools,
                await client.call_tool("impact", change),
                await client.call_tool("card", {"name": "paymnts"}),
                await client.call_tool("coverage", {"name": "shop.main.payments"}),
            )

    tools, verdict, unknown, coverage = asyncio.run(talk())
    assert [tool.name for tool in tools] == [
        "search",
        "card",
        "trace",
        "exposure",
        "coverage",
        "impact",
    ]
    assert all(tool.annotations.read_only_hint for tool in tools)
    assert verdict.content[0].text.startswith("Verdict: BREAKING")
    assert "settlement_feed" in verdict.content[0].text
    assert "payments: WHOLE, 200 rows" in coverage.content[0].text
    assert (unknown.is_error, "Nearest names" in unknown.content[0].text) == (True, True)


def test_a_card_is_printed_as_markdown(cli):
    card = cli.run("card", "shop.main.orders").stdout
    assert card.startswith("# `shop.main.orders`\n\nOne row for each checkout.\n")
