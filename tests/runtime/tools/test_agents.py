"""Task and Skill."""

import threading

import pytest

from tests.support.activations import output_folder, run, talker, trail, verdicts, worker
from tests.support.model import by_turn, call, error, say
from tests.support.project import limits, team, tools

DONE = say("Done.")
AGENTS = [
    {"name": "coder", "description": "<codes>", "system_prompt": "<code well>"},
    {"name": "critic", "model": "haiku"},
]


def task(*agents, **more):
    return call("Task", tasks=[{"agent": agent, "prompt": f"<for {agent}>"} for agent in agents], **more)


def plays(model, agent, step):
    model.route(lambda request: request.system.startswith(f"You are {agent}, "), step)


def asked(model, agent):
    return [request for request in model.requests if request.system.startswith(f"You are {agent}, ")]


def description(request, tool):
    return next(one["description"] for one in request["tools"] if one["name"] == tool)


def test_agents_run_at_once_and_the_synthesis_agent_combines_them(project, model):
    project.apply(talker(supporting_agents=AGENTS, rules="<rules>", guardrails={"never_do": ["<never>"]}))
    together = threading.Barrier(2, timeout=60)
    for agent in ("coder", "critic"):
        plays(model, agent, lambda _, agent=agent: (together.wait(), say(f"<from {agent}>"))[1])
    plays(model, "synthesis", say("<combined>"))
    model.script(task("coder", "critic"), task("coder", "critic", synthesize=False), DONE)
    report = run(project, "-m", "<private>")
    combined, apart = (result["content"] for result in model.requests[-1].results)
    assert combined == "<combined>" and "<from coder>" in apart and "<from critic>" in apart
    assert asked(model, "synthesis")[0].opening == apart
    coder, critic = asked(model, "coder")[0], asked(model, "critic")[0]
    assert (coder["model"], critic["model"]) == ("claude-sonnet-5-5", "claude-haiku-5-5")
    assert all(part in coder.system for part in ("<code well>", "<rules>", "<never>"))
    assert coder.opening == "<for coder>" and "<private>" not in coder.text
    assert "- coder: <codes>" in description(model.requests[0], "Task")
    assert report["model_calls"] == len(model.requests) + len(model.side_requests)


def test_an_agent_has_no_more_authority_than_its_gee(project, model, sandbox):
    fence = team("dev", gees=["fixer"], guardrails=tools("exclude", "Bash"))
    project.apply(worker(supporting_agents=AGENTS, model_clamp="opus"), fence)
    attempts = (
        call("Bash", command="touch x") + task("coder") + call("SendMessage", type="bulletin", text="Hi")
    )
    plays(model, "critic", by_turn(attempts + call("Write", file_path="a", content="1"), say("Tried.")))
    model.script(task("critic"), DONE)
    run(project)
    assert verdicts(project) == ["allowed", "denied", "invalid", "invalid", "allowed"]
    assert [one["agent"] for one in trail(project, "call")] == [None, *["critic"] * 4]
    first = asked(model, "critic")[0]
    assert set(first.tools) < set(model.requests[0].tools) and first["model"] == "claude-opus-5-5"
    assert (output_folder(project) / "a").exists() and not (output_folder(project) / "x").exists()


def test_agents_that_edit_one_file_at_once_lose_no_change(project, model, sandbox):
    project.apply(worker(supporting_agents=AGENTS))
    target = output_folder(project) / "a"
    target.write_text("".join(f"<{number}>\n" for number in range(8)) + "filler\n" * 50_000)
    together = threading.Barrier(8, timeout=60)

    def edit(_):
        return call("Edit", file_path="a", old_string=f"<{together.wait()}>", new_string="changed")

    plays(model, "coder", by_turn(edit, say("Edited.")))
    model.script(task(*["coder"] * 8, synthesize=False), DONE)
    run(project)
    assert target.read_text().count("changed") == 8


def test_agents_that_write_at_once_keep_to_the_limit_on_files(project, model, sandbox):
    project.apply(worker(supporting_agents=AGENTS, guardrails=limits(max_files_written_per_activation=1)))
    together = threading.Barrier(8, timeout=60)
    plays(
        model, "coder", by_turn(lambda _: call("Write", file_path=f"f{together.wait()}", content="1"), DONE)
    )
    model.script(task(*["coder"] * 8, synthesize=False), DONE)
    run(project)
    assert len(list(output_folder(project).glob("f?"))) == 1


@pytest.mark.parametrize(
    "denial", [{"agents": {"disabled": ["coder"]}}, {"guardrails": tools("exclude", "Task")}]
)
def test_an_agent_that_is_denied_while_it_runs_can_do_no_more(project, model, denial):
    spec = {"supporting_agents": AGENTS, "files": {"skills/a/SKILL.md": "<how>"}}
    project.apply(talker(**spec))
    project.declare(talker(**spec, **denial))
    plays(model, "coder", by_turn(lambda _: (project.gee("apply"), call("Skill", skill="a"))[1], DONE))
    model.script(task("coder"), DONE)
    run(project)
    assert verdicts(project) == ["allowed", "denied"]


@pytest.mark.parametrize(
    ("bound", "reason"),
    [
        ({"autonomous": {"max_actions_per_activation": 4}}, "max_actions_per_activation"),
        ({"guardrails": limits(max_cost_usd_per_activation=0.5)}, "max_cost_usd_per_activation"),
    ],
)
def test_agents_that_loop_are_stopped_by_the_gees_limits(project, model, bound, reason):
    project.apply(talker(supporting_agents=AGENTS, **bound))
    plays(model, "coder", call("Again").but(output_tokens=4000))
    model.script(task("coder", "coder", "coder"))
    report = run(project, code=2)
    assert reason in report["reason"] and report["cost_usd"] <= 0.5


def test_each_write_of_an_agent_waits_for_approval_and_nothing_is_done_twice(project, model, sandbox):
    project.apply(worker(level="supervised", supporting_agents=AGENTS))
    for agent in ("coder", "critic"):
        append = call("Bash", command=f"echo {agent} >> log")
        plays(model, agent, by_turn(append, lambda request: say(request.last_result)))
    model.script(task("coder", "critic", synthesize=False), DONE)
    report = run(project)
    for decision, shown in [("approve", "<for critic>"), ("approve", "echo coder"), ("deny", "echo critic")]:
        assert shown in project.gee("approvals").out
        report = project.gee(decision, report["approval"], "-o", "json").expect().json
    assert (report["status"], verdicts(project)) == ("done", ["approved", "approved", "refused"])
    assert (output_folder(project) / "log").read_text() == "coder\n"
    assert len(asked(model, "coder")) == 2 and "denied this call" in model.requests[-1].last_result


def test_an_agent_that_is_denied_during_the_wait_does_not_go_on(project, model, sandbox):
    spec = {"level": "semi-autonomous", "supporting_agents": AGENTS}
    project.apply(worker(**spec))
    plays(model, "coder", call("Bash", command="touch late"))
    plays(model, "critic", say("Fine."))
    model.script(task("coder"), task("critic"), DONE)
    waiting = run(project)["approval"]
    project.apply(worker(**spec, agents={"disabled": ["coder"]}))
    project.gee("approve", waiting).expect()
    denied, fresh = (result["content"] for result in model.requests[-1].results)
    assert "deny the agent coder" in denied and fresh.endswith("Fine.")
    assert not (output_folder(project) / "late").exists()


def test_filters_and_permissions_govern_agents_and_one_that_fails_is_reported(project, model):
    agents = [*AGENTS, {"name": "admin"}, {"name": "exotic", "model": "gpt4o"}]
    fence = {"permissions": {"agents": {"mode": "exclude", "items": ["admin", "synthesis"]}}}
    project.apply(
        talker(supporting_agents=agents, guardrails=fence),
        talker("alone", supporting_agents=agents, agents={"available": ["synthesis"]}),
    )
    plays(model, "coder", say("Coded."))
    plays(model, "critic", error(400, "<refused>"))
    model.script(task("coder", "admin"), task("codr"), task("coder", "coder", "critic", "exotic"), then=DONE)
    run(project)
    assert verdicts(project) == ["denied", "invalid", "allowed"] and not asked(model, "synthesis")
    _, typo, mixed = (result["content"] for result in model.requests[-1].results)
    assert "did you mean 'coder'?" in typo and "admin" not in description(model.requests[0], "Task")
    assert all(part in mixed for part in ("Coded.", "<refused>", "no known price"))
    run(project, name="alone")
    assert "Task" not in model.requests[-1].tools


def test_a_skill_is_loaded_from_the_applied_revision_and_its_scripts_run(project, model, sandbox):
    project.write("manifests/report/SKILL.md", "---\nname: report\ndescription: >\n  <when>\n---\n<how>\n")
    project.write("manifests/report/references/style.md", "<style>")
    project.write("manifests/report/assets/logo.bin", b"\0\1")
    project.write("manifests/report/scripts/sum.sh", "#!/bin/sh\necho 42\n").chmod(0o755)
    files = {"skills/report": {"dir": "report"}, "skills/odd/SKILL.md": "---\n[\n---"}
    files["skills/deploy/SKILL.md"] = "<deploy>"
    project.apply(worker(files=files), talker("bare", files=files, skills={"bundled": []}))
    model.script(then=DONE)
    run(project)
    project.apply(
        worker(files=files, skills={"disabled": ["deploy"]}),
        talker("bare", files=files, skills={"bundled": []}),
    )
    (project.home / "modes/fixer/skills/report/SKILL.md").write_text("<by hand>")

    def use(request):
        folder = request.results[0]["content"].partition("read-only in ")[2].partition(":")[0]
        return call("Bash", command=f"cd {folder}; scripts/sum.sh; ls ..; touch new 2>&- || echo sealed")

    loads = [("report", "SKILL.md"), ("report", "references/style.md"), ("report", "../deploy/SKILL.md")]
    loads += [("report", "assets/logo.bin"), ("deploy", "SKILL.md"), ("reprot", "SKILL.md")]
    model.script(*(call("Skill", skill=skill, file=file) for skill, file in loads), use, then=DONE)
    run(project)
    last = model.requests[-1]
    assert description(last, "Skill").endswith("\n- odd: \n- report: <when>")
    assert "<how>" in last.results[0]["content"] and last.results[1]["content"] == "<style>"
    assert [result["is_error"] for result in last.results] == [False, False, True, True, True, True, False]
    assert verdicts(project)[4:6] == ["denied", "invalid"] and "<deploy>" not in last.text
    assert last.last_result.startswith("42\nodd\nreport\nsealed")
    run(project, name="bare")
    assert "Skill" not in model.requests[-1].tools


SUBAGENT_FILE = """\ufeff---\r
name: critic\r
description: Use it when: a change needs review\r
tools: Read, Grep, Write  # and no shell\r
model: inherit\r
---\r
<review well>\r
"""


@pytest.mark.parametrize(
    "agent",
    [
        {"system_prompt": {"file": "critic.md"}},
        {"tools": ["Read", "Gr*", "Write"], "model": "inherit"},
        {"system_prompt": "---\ntools:\n  - Read\n  - 'Grep'\n  - Bash(git diff:*)\n---\nReview"},
        {"tools": ["Read", "Grep", "Bash"], "system_prompt": "---\ndisallowedTools: [Bash(rm *)]\n---\n"},
        {"system_prompt": "\n---\ntools:\n# read only\n  - Read\n  - Grep\n---\nReview"},
        {"system_prompt": f'---\ndescription: {"a" * 20_000}\n"Tools": Read, Grep\n---\nReview'},
        {"tools": ["Read", "Grep", "Bash"], "system_prompt": "---\ndisallowed-tools: bash\n---\n"},
    ],
)
def test_an_agents_tools_narrow_the_gees_and_inherit_is_the_gees_model(project, model, sandbox, agent):
    (project.root / "manifests").mkdir(exist_ok=True)
    (project.root / "manifests/critic.md").write_text(SUBAGENT_FILE)
    agents = [{"name": "critic", **agent}]
    project.apply(worker(supporting_agents=agents, model="opus", guardrails=tools("exclude", "Write")))
    attempts = call("Bash", command="touch x") + call("Write", file_path="x", content="")
    plays(model, "critic", by_turn(attempts + call("Grep", pattern="x"), say("Tried.")))
    model.script(task("critic"), call("Bash", command="true"), DONE)
    run(project)
    first = asked(model, "critic")[0]
    assert (first.tools, first["model"]) == (["Read", "Grep"], "claude-opus-5-5")
    assert verdicts(project) == ["allowed", "denied", "denied", "allowed", "allowed"]
    assert "---" not in first.system and not (output_folder(project) / "x").exists()
    if agent == {"system_prompt": {"file": "critic.md"}}:
        assert "<review well>" in first.system
        assert "- critic: Use it when: a change needs review" in description(model.requests[0], "Task")


def test_front_matter_changes_nothing_that_is_stored(project):
    agent = {"name": "critic", "system_prompt": "---\ntools: Read\nmodel: haiku\n---\nReview"}
    project.apply(worker(supporting_agents=[agent]))
    assert project.read_json("modes/fixer/agents/critic.json") == agent | {"description": ""}
    assert "haiku, with only Read" in project.gee("explain", "fixer").out


@pytest.mark.parametrize(
    ("agent", "said"),
    [
        ({"tools": ["Raed"]}, "'Read'"),
        ({"system_prompt": "---\ntools: Bash(git diff:*)\n---\n"}, "Bash(git diff:*)"),
    ],
)
def test_an_agents_tool_that_grants_nothing_gets_a_warning(project, agent, said):
    project.declare(worker(supporting_agents=[{"name": "critic", **agent}]))
    result = project.gee("validate", "--strict")
    assert result.code and "grants nothing" in result.err and said in result.err


def test_an_agent_whose_model_does_not_answer_shows_in_status(project, model):
    project.apply(worker(supporting_agents=[{"name": "critic"}]))
    plays(model, "critic", error(404, "no such model"))
    model.script(task("critic"), DONE)
    run(project)
    assert "the agent critic failed" in project.gee("status", "fixer").out
