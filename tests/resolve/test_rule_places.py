"""Whether a call rule with `repos` holds for a call."""

import pytest

from reconciler.resolve.call_rules import binds
from reconciler.resources.call_rules import CallRule

SHOP, DOCS = "https://example.com/acme/shop", "https://example.com/acme/docs"


@pytest.mark.parametrize(
    ("tool", "acts_in", "holds"),
    [
        ("Bash", [DOCS, SHOP], True),
        ("Bash", [DOCS], False),
        ("Bash", [], False),
        ("mcp__hub__merge", [DOCS], True),
        ("mcp__hub__merge", [], True),
    ],
)
def test_it_holds_wherever_the_call_may_act_which_for_a_server_is_anywhere(tool, acts_in, holds):
    rule = CallRule.model_validate({"deny": [tool], "repos": ["acme/shop"]})
    assert binds(rule, tool, None, acts_in) == holds
