"""Secrets in `.mcp.json` that only a URL, or the name of a variable, gives away."""

import json

import pytest

from reconciler.diagnostics import GeeError
from reconciler.manifest.claude_files import mcp_servers


def read(server):
    (found,) = mcp_servers(".mcp.json", json.dumps({"mcpServers": {"a": server}}), pytest.fail)
    return found


@pytest.mark.parametrize("url", ["https://mcp.example/?api_key=hunter", "https://kim:hunter@mcp.example"])
def test_a_secret_in_a_url_is_refused(url):
    with pytest.raises(GeeError, match="a secret in its command or URL") as refused:
        read({"type": "http", "url": url})
    assert "hunter" not in str(refused.value)


def test_a_default_for_a_secret_is_dropped_whichever_name_says_that_it_is_one():
    env = {"DB": "${DB_PASSWORD:-hunter}", "PASSWORD": "${VALUE:-hunter}", "LEVEL": "${LEVEL:-info}"}
    assert read({"command": "x", "env": env})["env"] == {
        "DB": "${DB_PASSWORD}",
        "PASSWORD": "${VALUE}",
        "LEVEL": "info",
    }
