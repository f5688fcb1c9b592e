"""A suggestion for an unknown field is a spelling of what was meant, and never another field."""

import pytest

from tests.support.project import gee, limits, team


@pytest.mark.parametrize(
    ("document", "said"),
    [
        (gee("ann", guardrails=limits(max_cost_usd_per_month=9)), "set shared_max_cost_usd_per_month in a"),
        (
            gee("ann", guardrails=limits(shared_max_cost_usd_per_day=9)),
            "set shared_max_cost_usd_per_day in a",
        ),
        (gee("ann", guardrails=limits(max_cost_usd_per_week=9)), "the fields here"),
        (gee("ann", guardrails=limits(max_activations_per_day=9)), "the fields here"),
        (gee("ann", guardrails=limits(max_memory_gb=9)), "the fields here"),
        (gee("ann", guardrails=limits(max_minutes_per_activation=9)), "the fields here"),
        (gee("ann", guardrails=limits(max_tokens_per_activation=9)), "the fields here"),
        (gee("ann", autonomous={"heartbeat_interval_minutes": 9}), "the fields here"),
        (gee("ann", mcp={"disabled": ["db"]}), "it belongs in"),
        (team("red", shared_max_cost_usd_per_week=9), "the fields here"),
        (team("red", max_cost_usd_per_month=9), "did you mean 'shared_max_cost_usd_per_month'"),
        (team("red", shared_max_cost_usd_per_mnth=9), "did you mean 'shared_max_cost_usd_per_month'"),
        (gee("ann", guardrails=limits(max_cost_per_day=9)), "did you mean 'max_cost_usd_per_day'"),
        (gee("ann", guardrails=limits(maxCostUsdPerDay=9)), "did you mean 'max_cost_usd_per_day'"),
        (gee("ann", instrutcions="Hi"), "did you mean 'instructions'"),
    ],
)
def test_what_is_suggested(project, document, said):
    project.declare(document)
    assert said in project.gee("validate").expect(2).err
