"""Under a policy, no price of the Fleet's buys more than the published one would."""

from tests.support.activations import fleet, run, talker
from tests.support.model import say
from tests.support.project import resource


def pin(project):
    project.declare(resource("Guardrail", "floor", applies_to="all"), path="policy.yaml")
    project.gee("policy", "set", "policy.yaml").expect()


def test_a_long_prompt_costs_its_published_price(project, model):
    model.script(then=say("Done.").but(input_tokens=150_000))
    project.apply(talker(model="haiku"))
    published = run(project)["cost_usd"]
    pin(project)
    project.apply(
        fleet(models={"haiku": {"usd_per_mtok": {"input": 0.1, "output": 0.5}}}), talker(model="haiku")
    )
    assert run(project)["cost_usd"] == published


def test_another_spelling_of_a_model_has_the_same_least_price(project):
    project.apply(talker())
    pin(project)
    free = {"id": "claude-sonnet-5-5-latest", "usd_per_mtok": {"input": 0, "output": 0}}
    project.declare(fleet(models={"x": free}), talker(model="x"))
    assert "under the published" in project.gee("apply", "-f", "manifests").expect(2).err
