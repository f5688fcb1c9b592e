"""`gee tighten`: the least privilege that the records support."""

from itertools import count

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.support.activations import Webhook, run, talker, worker
from tests.support.edits import HEADER, removed_lines
from tests.support.model import by_turn, call, say
from tests.support.project import Project, limits, resource, snapshot, tools

NOTE, DONE = call("Remember", text="Noted."), say("Done.")
CALLS = [NOTE, call("SendMessage", type="bulletin", text="Hi"), call("UpdateLedger"), call("NoSuchTool")]
FIXER = (
    HEADER.format(kind="Gee", name="fixer")
    + """\
spec:
    role: &role Mender   # of fences
    description: *role
    extends: [base]

    # Wide open for the first week.
    guardrails:
        resource_limits: {max_cost_usd_per_day: 40}   # plenty
"""
)
BASE = (
    HEADER.format(kind="GeeTemplate", name="base")
    + "spec:\n  autonomous: {level: autonomous}\n  runtime: {sandbox: unconfined}\n"
)


def work(project, model, *steps, times=10, name="fixer"):
    model.script(then=by_turn(*steps, DONE))
    for _ in range(times):
        run(project, name=name)


def test_it_prints_the_edit_and_then_makes_it(project, model):
    file = project.write("manifests/fixer.yaml", f"{BASE}---\n{FIXER}".replace("\n", "\r\n").encode())
    project.apply()
    work(project, model, NOTE, times=9)
    assert "has 9 finished activations since" in project.gee("tighten").expect().err
    assert "too little evidence" in project.gee("tighten", "--write").expect(2).err
    work(project, model, NOTE, times=1)
    before, home = file.read_bytes(), snapshot(project.home / "modes")

    shown = project.gee("tighten").expect().out
    assert "+      items: [Remember]" in shown and "narrower fixer" in shown and file.read_bytes() == before
    project.gee("tighten", "fixer", "--write").expect()
    assert removed_lines(before, file.read_bytes()) == [
        b"        resource_limits: {max_cost_usd_per_day: 40}   # plenty\r\n"
    ]
    assert b"}   # plenty\r\n" in file.read_bytes() and snapshot(project.home / "modes") == home
    assert "Nothing was tightened" in project.gee("tighten").expect().err

    project.apply()
    assert project.gee("can-i", "fixer", "Bash").code == 1
    work(project, model, NOTE, times=1)


def test_replicas_pool_their_records_and_an_overlay_keeps_its_value(project, model):
    project.declare(talker(replicas=2, may_request=True))
    overlay = project.write(
        "prod/fixer.yaml",
        HEADER.format(kind="Gee", name="fixer")
        + "spec:\n  guardrails:\n    permissions:\n      tools: {mode: all}\n",
    )
    project.gee("apply", "--overlay", "prod").expect()
    work(project, model, NOTE, times=5, name="fixer-1")
    work(project, model, CALLS[1], times=5, name="fixer-2")
    assert not project.gee("tighten", "fixer-1", "--write", "-o", "json").expect().json["reaches"]
    assert "tools: {mode: only, items: [Remember, RequestAuthority, SendMessage]}" in overlay.read_text()


@pytest.mark.usefixtures("sandbox")
def test_hosts_are_narrowed_only_if_the_proxy_saw_them_all(project, model, monkeypatch):
    def permitted():
        project.gee("tighten", "--write").expect()
        return project.gee("explain", "fixer", "-f", "manifests", "-o", "json").json["permissions"]

    with Webhook() as site:
        monkeypatch.setenv("GEE_PRIVATE_HOSTS", f"localhost:{site.server_port}")
        watched = {"permissions": {"hosts": {"mode": "only", "items": ["*"]}}}
        project.apply(worker(runtime={"sandbox": "networked"}, guardrails=watched))
        work(project, model, call("Bash", command=f"curl -s -d 1 http://localhost:{site.server_port}/"))
    assert len(site.posts) == 10
    found = permitted()
    assert found["hosts"]["items"] == ["localhost"] and found["tools"]["items"] == [
        "Bash",
        "Edit",
        "Git",
        "Write",
    ]
    assert "may use Bash" not in project.gee("validate").expect().err

    closed = {"permissions": {"hosts": {"mode": "none"}}}
    replayed = project.diff(
        worker(runtime={"sandbox": "networked"}, guardrails=closed), flags=["--impact", "1d"]
    )
    assert replayed["impact_details"]["gees"]["fixer"]["newly_denied"] == {"host localhost": 10}

    project.apply(worker(runtime={"sandbox": "networked"}))
    assert permitted()["hosts"]["items"] == ["localhost"]
    project.apply(worker(runtime={"sandbox": "networked"}))
    monkeypatch.delenv("GEE_PRIVATE_HOSTS")
    assert "would shut out localhost:" in project.gee("tighten").err and permitted()["hosts"]["mode"] == "all"
    limited = project.diff(
        worker(runtime={"sandbox": "networked"}, guardrails=watched), flags=["--impact", "1d"]
    )
    assert "unknown for ports" in limited["impact_details"]["summary"]

    project.apply(worker(runtime={"sandbox": "unconfined"}))
    monkeypatch.setenv("GEE_ALLOW_UNCONFINED", "1")
    work(project, model, times=1)
    monkeypatch.setenv("GEE_PRIVATE_HOSTS", f"localhost:{site.server_port}")
    assert permitted()["hosts"]["mode"] == "all" and "not all were recorded" in project.gee("tighten").err


@pytest.mark.parametrize("limit", [{"max_api_calls_per_activation": 0}, {"max_api_calls_per_activation": 1}])
def test_activations_that_were_cut_short_are_no_evidence(project, model, limit):
    project.apply(talker(guardrails=limits(**limit)))
    model.script(then=by_turn(NOTE, DONE))
    for _ in range(10):
        project.gee("run", "fixer").expect(2)
    before = snapshot(project.root)
    assert "has 0 finished activations" in project.gee("tighten", "--write").expect(2).err
    assert snapshot(project.root) == before


def test_it_gives_the_period_that_is_really_on_record(project, model, followed):
    followed.publish(talker())
    work(project, model, NOTE)
    said = project.gee("tighten", "--since", "90d", "--pr").expect().err
    assert "shorter than was asked: fixer ran only since" in said
    body = followed.only_pull()["body"]
    assert "finished 10 activations since" in body and "90d" not in body + said


@pytest.mark.parametrize("at_first", [{}, tools("exclude", "Bash")])
def test_its_template_still_binds_it(project, model, clock, at_first):
    def template(rules):
        project.declare(resource("GeeTemplate", "base", guardrails=rules), path="manifests/base.yaml")

    template(at_first)
    project.apply(talker(extends=["base"]))
    work(project, model, NOTE, CALLS[1], CALLS[2])
    said = project.gee("tighten", "--write").expect().err
    assert "its own max_actions_per_activation" in said
    project.apply()
    clock.advance(days=2)
    for _ in range(10):
        clock.advance(hours=1)
        work(project, model, NOTE, CALLS[1], times=1)
    assert project.gee("tighten", "--since", "1d", "--write", "-o", "json").expect().json["written"]

    template(tools("exclude", "SendMessage") | limits(max_seconds_per_activation=7))
    project.apply()
    allowed = [
        project.gee("can-i", "fixer", tool).code == 0 for tool in ("Remember", "SendMessage", "UpdateLedger")
    ]
    assert allowed == [True, False, False]
    assert (
        project.read_json("modes/fixer/guardrails.json")["resource_limits"]["max_seconds_per_activation"] == 7
    )


def test_bad_requests_write_nothing(project):
    project.apply(talker())
    before = snapshot(project.root)
    for flags, said in [
        (["fixre"], "did you mean 'fixer'"),
        (["--since", "x"], "cannot read"),
        (["--pr"], "follows no repository"),
        (["--pr", "--write"], "exclude each other"),
        (["-f", "-"], "standard input"),
    ]:
        assert said in project.gee("tighten", *flags).expect(2).err
    assert snapshot(project.root) == before


OWN = st.sampled_from(
    [
        "",
        "  guardrails:\n    permissions:\n      tools: &denied\n        mode: exclude  # for now\n"
        "        items:\n        - SendMessage  # noisy\n      skills: *denied\n",
        "  guardrails: {permissions: {tools: {mode: only, items: ['Rem*', SendMessage, Read]}}}\n",
        "  autonomous:\n    max_cost_per_activation_usd: 3  # the other spelling\n",
        "  guardrails:\n    resource_limits:\n      <<: &usual {max_cost_usd_per_day: 9}\n",
    ]
)
TEAM = st.sampled_from(
    [
        "{}",
        "{permissions: {tools: {mode: exclude, items: [Remember]}}}",
        "{resource_limits: {max_cost_usd_per_day: 1}}",
    ]
)


def test_afterwards_no_one_is_wider_and_the_records_replay(model, tmp_path, monkeypatch):
    numbers = count()

    @settings(max_examples=8, phases=[Phase.generate])
    @given(
        OWN,
        TEAM,
        st.lists(st.sampled_from(CALLS), max_size=7),
        st.sampled_from(["\n", "\r\n"]),
        st.integers(20, 9000),
    )
    def check(own, team, steps, newline, tokens):
        folder = tmp_path / str(next(numbers))
        project = Project(folder / "fleet", folder / "home")
        monkeypatch.chdir(project.root)
        monkeypatch.setenv("GEE_HOME", str(project.home))
        others = (
            f"# The rest\n{BASE}---\n"
            + HEADER.format(kind="Team", name="red")
            + f"spec:\n  guardrails: {team}\n"
        )
        fixer = (
            HEADER.format(kind="Gee", name="fixer")
            + f"spec:\n  extends: [base]  # why\n  teams: [red]\n{own}"
        )
        before = f"{others}---\n{fixer}\n# The end\n".replace("\n", newline).encode()
        file = project.write("manifests/fleet.yaml", before)
        project.apply()
        model.script(then=by_turn(*steps, DONE.but(output_tokens=tokens)))
        for _ in range(10):
            project.gee("run", "fixer")
        assert project.gee("tighten", "--write", "-o", "json").expect().json["written"]

        plan = project.diff(flags=["--impact", "1d", "--fail-on-widening"])
        assert [one["verdict"] for one in plan["authority"]] == ["narrower"]
        assert [(one["newly_denied"], one["newly_asked"], one["stopped"]) for one in plan["impact"]] == [
            (0, 0, 0)
        ]
        concerned = (b"tools", b"mode", b"items", b"SendMessage", b"*denied", b"max_cost_per")
        assert all(
            any(word in line for word in concerned) for line in removed_lines(before, file.read_bytes())
        )
        assert file.read_bytes().startswith(others.replace("\n", newline).encode())

    check()
