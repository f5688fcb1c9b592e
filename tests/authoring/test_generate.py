import pytest

from tests.support.model import ScriptedModel, call, error, say
from tests.support.project import gee, resource, snapshot

AGENTS = [
    {"name": "finder", "description": "Finds duplicates.", "system_prompt": "Search first.\nThen compare."},
    {"name": "reproducer", "description": "Reproduces a bug.", "system_prompt": "Run it."},
]
DESIGN = {
    "display_name": "Triager",
    "role": "Support engineer",
    "mission": "Leave no report unsorted.",
    "instructions": "# Playbook\n\nRead each report: all of it.",
    "rules": "- Never close a report.\n- Quote the reporter.",
    "model": "haiku",
    "supporting_agents": AGENTS,
}


def design(**changes):
    return call("SubmitDesign", **DESIGN | changes)


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel() as scripted:
        for name, value in scripted.env.items():
            monkeypatch.setenv(name, value)
        yield scripted


def test_it_writes_a_manifest_that_validates_and_applies_at_level_none(project, model):
    model.script(error(529), design())
    result = project.gee("generate", "triager", "Sorts bug reports").expect()

    assert not project.home.exists()
    assert "Designing triager with claude-opus" in result.err and "trying again" in result.err
    assert "created manifests/gees/triager.yaml" in result.out
    assert "Sorts bug reports" in model.requests[0].opening
    assert "level: none" in (project.root / "manifests/gees/triager.yaml").read_text()
    project.gee("validate", "--strict").expect()
    project.apply()
    folder = project.home / "modes/triager"
    assert (folder / "instructions.md").read_text() == DESIGN["instructions"] + "\n"
    assert (folder / "rules.md").read_text() == DESIGN["rules"] + "\n"
    assert project.read_json("modes/triager/mode.json")["model"] == "haiku"
    assert {"finder.json", "reproducer.json"} < {path.name for path in (folder / "agents").iterdir()}


@pytest.mark.parametrize(
    ("first", "fault"),
    [
        (design(autonomous={"level": "autonomous"}), "autonomous"),
        (design(instructions={"file": "../secret"}), "instructions"),
        (design(supporting_agents=AGENTS[:1]), "at least 2"),
        (design(supporting_agents=[AGENTS[0], AGENTS[0]]), "two entries are named"),
        (design(supporting_agents=[AGENTS[0], AGENTS[1] | {"name": "../../x"}]), "not a valid name"),
        (design(supporting_agents=[AGENTS[0], AGENTS[1] | {"name": "synthesis"}]), "synthesis already"),
        (design(instructions="Be kind.\n\x1b[2K"), "invisible character"),
        (design(rules="- Be kind.\U000e0041"), "invisible character"),
        (design().but(stop_reason="max_tokens"), "cut off"),
        (say("Here is a design."), "was not called"),
        (say(""), "was not called"),
    ],
)
def test_a_faulty_design_is_sent_back_and_grants_nothing(project, model, first, fault):
    model.script(first, design())
    made = project.gee("generate", "triager", "Sorts bug reports", "-o", "json").expect().json

    assert fault in str(model.requests[1]["messages"][-1])
    assert made["spec"]["autonomous"] == {"level": "none"}
    assert sorted(made["files"]) == sorted(snapshot(project.root))


def test_the_models_text_stays_text(project, model):
    hostile = "x\nautonomous: {level: autonomous}\n---\n- z"
    model.script(design(role=hostile, display_name="{file: /etc/passwd}"))
    project.gee("generate", "no", "off").expect()
    project.apply()
    mode = project.read_json("modes/no/mode.json")
    assert (mode["role"], mode["description"], mode["autonomous"]["level"]) == (hostile, "off", "none")


@pytest.mark.parametrize(
    ("step", "flags", "cause", "calls"),
    [
        (say("No."), (), "no usable design in 3 attempts", 3),
        (say("No.").but(stop_reason="refusal"), (), "declined", 1),
        (error(401), (), "check ANTHROPIC_API_KEY", 1),
        (design(), ("--max-cost", "0.001"), "--max-cost is $0.001", 0),
        (design(), ("--max-cost", "inf"), "finite", 0),
        (design(), ("--model", "homemade"), "no known price", 0),
    ],
)
def test_a_failure_writes_nothing(project, model, step, flags, cause, calls):
    model.script(then=step)
    assert cause in project.gee("generate", "triager", "Sorts bug reports", *flags).expect(2).err
    assert (len(model.requests), snapshot(project.root)) == (calls, {})


def test_what_can_be_refused_is_refused_before_any_call(project, model, monkeypatch):
    project.declare(gee("analyst"), gee("pool", replicas=2))
    project.write("manifests/gees/notes/rules.md", "Mine.")
    before = snapshot(project.root)

    def refusal(*arguments):
        return project.gee("generate", *arguments).expect(2).err

    assert "already a Gee 'analyst'" in refusal("analyst", "Counts")
    assert "already a Gee 'pool-2'" in refusal("pool-2", "Counts")
    assert "gees/notes already exists" in refusal("notes", "Counts")
    assert "such as 'bug-triager'" in refusal("Bug Triager", "Counts")
    assert "description is empty" in refusal("triager", " ")
    assert "not UTF-8" in refusal("triager", "Caf\udce9")
    assert "cannot write in" in refusal("triager", "Counts", "--to", "/dev/fd/manifests")
    assert "inside the home" in refusal("triager", "Counts", "--to", project.home / "modes")
    assert "is not a folder" in refusal("triager", "Counts", "--to", "manifests/fleet.yaml")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "ANTHROPIC_API_KEY is not set" in (said := refusal("triager", "Counts")) and "gee run" not in said
    assert (model.requests, snapshot(project.root)) == ([], before)


def test_the_fleets_model_aliases_hold(project, model):
    models = {"opus": {"id": "in-house", "usd_per_mtok": {"input": 1, "output": 2}}}
    project.declare(resource("Fleet", "acme", models=models))
    model.script(design())
    project.gee("generate", "triager", "Sorts bug reports").expect()
    assert model.requests[0]["model"] == "in-house"
