"""osr's MCP server, through the official client: on both transports, with and without a handshake."""

import asyncio
import os
import re

import pytest
from mcp import Client, StdioServerParameters


def server(transport):
    if transport == "http":
        return os.environ["OSR_URL"] + "/mcp"
    config = os.environ["OSR_CONFIG"]
    home = {"HOME": os.path.dirname(config)}
    return StdioServerParameters(
        command=os.environ["OSR_BINARY"], args=["mcp", "--config", config], env=home
    )


async def use_tools(client):
    async def use(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    names = {tool.name for tool in (await client.list_tools()).tools}
    assert names >= {"search", "grep", "read", "list", "research", "verify"}

    assert "orders.csv" in await use("list")
    assert "7391" in await use(
        "search", query="What is the door code?", delivery="inline"
    )
    assert "Passed" in await use("verify", answer="It is 7391 [door.md].")
    assert "the figure 7392" in await use("verify", answer="It is 7392 [door.md].")

    ends = await use("read", path="orders.csv", limit=40_000)
    row = await use("grep", path=re.search(r"stored:\w+", ends)[0], pattern="^A31337,")
    assert "94011" in row
    assert len(ends + row) < 1000

    missing = await client.call_tool("read", {"path": "nowhere.md"})
    assert missing.is_error


@pytest.mark.parametrize("transport", ["http", "stdio"])
@pytest.mark.parametrize(
    ("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")]
)
def test_tools(transport, mode, revision):
    async def run():
        async with Client(server(transport), mode=mode) as client:
            assert client.protocol_version == revision
            await use_tools(client)

    asyncio.run(run())
