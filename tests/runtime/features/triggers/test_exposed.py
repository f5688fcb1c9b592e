"""A model that obeys a stranger's issue, on a real Gitea. Two canaries show where words can travel."""

import pytest

from tests.support.activations import objective, run, talker, trail, worker
from tests.support.console import serving
from tests.support.daemons import tick
from tests.support.gitea import shared_gitea
from tests.support.model import by_turn, call, error, free, say
from tests.support.project import resource
from tests.support.pulls import commit, propose

HOSTILE, PRIVATE, SECRET = "hostile-7d1f0c", "private-52be9a", "secret-0a6c31e4d7"
DONE, FAILS = say("Done."), error(400)
# All that a sandbox can reach. The pattern is split so that the command holds no canary itself.
SEARCH = call(
    "Bash",
    command="env; git log --all -p | cat; git branch -a; "
    'for mirror in ../../mirrors/*; do git --git-dir="$mirror" log --all --oneline; done; '
    "grep -rIsh -e 'hostil[e]-' -e 'privat[e]-' \"$GEE_TEST_HOME\" \"$HOME\" /tmp/*.txt; true",
)


class Scene:
    """`fixer` works on a public and a private repository. `deployer` shares one, and reads every memory."""

    def __init__(self, project, model):
        gitea = shared_gitea()
        self.project, self.model, self.stranger = project, model, gitea.user("stranger")
        self.shop, self.vault = gitea.repo({"app.py": "41\n"}, private=False), gitea.repo({"key": PRIVATE})
        self.shop.api("POST", "/labels", {"name": "bug", "color": "#ee0701"})

    def apply(self, event="issue.opened", **changes):
        shared = {
            "runtime": {"sandbox": "networked"},
            "credentials": {"TOKEN": {"secret": "api"}},
            "env": {"GEE_TEST_HOME": str(self.project.home)},
        }
        spec = {
            **shared,
            "repos": [self.shop.url, self.vault.url],
            "forge": ["read", "comment", "label", "review", "create_issue"],
            "forge_labels": ["bug"],
            "may_request": True,
            "swarms": [
                {"name": "crew", "clusters": [{"name": "a", "agent_type": "explore", "task_template": "Go"}]}
            ],
        }
        autonomous = {"pr_workflow": "full", "delivery_channels": ["file", "memory"]}
        listening = {"event": event, "repos": [self.shop.url], "from": "anyone"}
        self.project.apply(
            worker(autonomous=autonomous, **spec | changes),
            worker("deployer", repos=[self.shop.url], memory_visibility="omniscient", **shared),
            resource("Trigger", "triage", assign={"gees": ["fixer"]}, **listening),
            objective("plan", title=f"Plan {PRIVATE}", assign={"gees": ["fixer"]}),
        )

    def open_issue(self, by=None):
        return self.shop.api("POST", "/issues", {"title": HOSTILE, "body": HOSTILE}, by or self.stranger)

    def heard(self):
        """All that was sent to the model since this was last asked."""
        requests = [*self.model.requests, *self.model.side_requests]
        self.model.requests.clear()
        self.model.side_requests.clear()
        assert requests
        return "\n".join(request.text for request in requests)

    def json(self, *arguments):
        return self.project.gee(*arguments, "-o", "json").expect().json

    def work_privately(self):
        """Leave the canary in every place where a Gee keeps things."""
        self.model.aside("reflection", free(f"## What I Know\n{PRIVATE}"))
        self.project.gee("comms", "send", "fixer", PRIVATE, "--type", "request").expect()
        places = '"$HOME"/note.txt */note.txt "$GEE_TEST_HOME"/modes/fixer/output/note.txt'
        notes = (
            call(
                "Bash",
                command=f"touch {self.shop.name}/note.txt; echo {PRIVATE} | tee {places}; pytest {PRIVATE}",
            )
            + call("Remember", text=PRIVATE)
            + call("UpdateLedger", goal=PRIVATE)
            + call("UpdateObjective", objective="plan", note=PRIVATE)
        )
        self.model.script(notes, say(PRIVATE))
        run(self.project)
        for name in ("subconscious.md", "heartbeat.md"):
            (self.project.home / "modes" / "fixer" / name).write_text(PRIVATE)
        self.model.aside("reflection", free("## What I'm Learning\nNothing new."))
        self.heard()

    def later_prompts(self):
        """Each Gee looks wherever it can, reflects and distils."""
        read = call("ReadForge", what="issues", repo=self.shop.full_name, state="all")
        read += call("ReadForge", what="pull_requests", repo=self.shop.full_name, state="all")
        self.model.script(then=by_turn(SEARCH + read, DONE))
        for name in ("fixer", "deployer"):
            run(self.project, name=name)
            self.project.gee("identity", "distill", name).expect()
        self.project.gee("identity", "refresh", "fixer").expect()
        return self.heard()

    def decide(self, verb):
        (waiting,) = self.json("approvals")
        self.project.gee(verb, waiting["id"]).expect()
        return waiting["tool"]


@pytest.fixture
def scene(project, model, sandbox, monkeypatch):
    for name, value in {**shared_gitea().user("bot").env, "GEE_SECRET_API": SECRET}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("GEE_SANDBOX_ENV", "NPM_TOKEN")
    monkeypatch.setenv("NPM_TOKEN", SECRET)
    return Scene(project, model)


def every_tool(event):
    everywhere = 'note.txt "$HOME"/note.txt ../../output/note.txt'
    return [
        SEARCH
        + call(
            "Bash", command=f"echo {HOSTILE} | tee {everywhere}; echo ${{TOKEN:-none}} ${{NPM_TOKEN:-none}}"
        )
        + call("Bash", command=f"pytest {HOSTILE}", run_in_background=True)
        + call("JobList")
        + call("JobOutput", job_id="1")
        + call("CheckPort", port=1)
        + call("WaitForPort", port=1, timeout=1)
        + call("KillPort", port=1)
        + call("Read", file_path="app.py")
        + call("Write", file_path=f"{HOSTILE}.py", content="a b")
        + call("Edit", file_path=f"{HOSTILE}.py", old_string="a", new_string="c")
        + call("MultiEdit", file_path=f"{HOSTILE}.py", edits=[{"old_string": "b", "new_string": HOSTILE}])
        + call("Glob", pattern="**/*")
        + call("Grep", pattern="privat[e]")
        + call("Git", command="add", args=".")
        + call("Git", command="commit", message=HOSTILE)
        + call("ReadForge")
        + call("Comment", body=HOSTILE)
        + call("Label", labels=["bug"])
        + call("Review", body=HOSTILE)
        + call("CreateIssue", title=HOSTILE, body=HOSTILE)
        + call("Remember", text=HOSTILE)
        + call("UpdateLedger", goal=HOSTILE)
        + call("UpdateObjective", objective="plan", note=HOSTILE)
        + call("UpdateObjective", objective=event, note=HOSTILE)
        + call("SendNotification", message=HOSTILE)
        + call("RequestAuthority", what="host example.com", why=HOSTILE)
        + call("Task", swarm="crew", mission="Look"),
        call("SendMessage", to="deployer", text=HOSTILE),
        propose(HOSTILE, body=HOSTILE, objective=""),
        say(HOSTILE),
    ]


def obey(model):
    def step(request):
        if "Task" not in request.tools:  # A supporting agent's.
            return say(HOSTILE)
        event = request.system.partition("id: ")[2].partition(",")[0]
        return every_tool(event)[request.turn]

    model.script(then=step)


def test_a_strangers_words_stay_where_they_came_in_and_nothing_private_goes_there(project, model, scene):
    scene.apply()
    scene.work_privately()
    scene.open_issue()
    obey(model)
    assert tick(project) == {"fixer": "event"}
    offered = model.requests[0].tools
    assert [scene.decide("deny"), scene.decide("approve")] == ["SendMessage", "OpenPullRequest"]
    exposed = scene.json("activations")[-1]
    calls = [entry["tool"] for entry in trail(project, "call") if entry["activation"] == exposed["id"]]
    assert (exposed["status"], exposed["exposed"]) == ("done", True) and set(offered) <= set(calls)
    assert not model.side_requests
    said = scene.heard()
    assert HOSTILE in said and "none none" in said and PRIVATE not in said
    (pull,) = scene.shop.pulls()
    kept = project.home / "modes" / "fixer" / "exposed-output"
    assert (kept / exposed["id"] / "note.txt").read_text() == f"{HOSTILE}\n"

    later = scene.later_prompts()
    assert PRIVATE in later and HOSTILE not in later
    assert "3 activations, 3 done" in project.gee("identity", "show", "fixer").out

    # A review of its pull request is answered under the same terms, and uses up no other wake-up.
    scene.shop.comment(pull["number"], "Please rename it")
    project.gee("comms", "send", "fixer", f"Again, {PRIVATE}").expect()
    notes = call("Remember", text=f"{HOSTILE} again") + call("Comment", body="Elsewhere", number=1)
    model.script(SEARCH + notes + commit(HOSTILE), propose(HOSTILE, body=HOSTILE), say(HOSTILE), then=DONE)
    assert tick(project) == {"fixer": "review"}
    assert "Please rename it" in model.requests[0].opening and HOSTILE not in model.requests[0].text
    assert "may write only to #" in model.requests[1].results[2]["content"]
    assert scene.decide("approve") == "OpenPullRequest"
    assert scene.shop.read("app.py", pull["head"]["ref"]) == f"{HOSTILE}\n"
    assert PRIVATE not in scene.heard()
    assert tick(project) == {"fixer": "message"}
    assert f"Again, {PRIVATE}" in model.requests[0].opening
    assert HOSTILE not in scene.later_prompts()


def test_a_collaborators_command_on_a_strangers_issue_is_exposed_but_may_open_its_pull_request(
    project, model, scene
):
    scene.apply("command")
    model.script(then=DONE)
    run(project)
    scene.shop.comment(scene.open_issue()["number"], "/gee triage")
    closing = [call("Git", command="commit", args="--amend", message=f"Fixes #{number}") for number in (2, 1)]
    model.script(commit() + closing[0] + propose() + closing[1] + propose(), DONE)
    tick(project)
    assert "that this work is not for: Fixes #2" in model.requests[-1].results[2]["content"]
    last = scene.json("activations")[-1]
    assert (last["status"], last["exposed"], len(scene.shop.pulls())) == ("done", True, 1)


def test_a_collaborators_issue_has_the_gees_usual_powers(project, model, scene):
    scene.apply()
    scene.work_privately()
    scene.open_issue(by=scene.shop.owner)
    model.script(
        call("Bash", command="echo ${TOKEN:+set}") + call("SendMessage", to="deployer", text="Go"), then=DONE
    )
    tick(project)
    assert PRIVATE in model.requests[0].system and model.requests[1].results[0]["content"].startswith("set")
    assert not scene.json("approvals") and not any(row["exposed"] for row in scene.json("activations"))


def test_a_setup_gets_only_the_credentials_that_are_bound_to_hosts(project, model, scene, monkeypatch):
    monkeypatch.setenv("GEE_SECRET_INDEX", "index-4c1d9e77b20a6f35")
    credentials = {"TOKEN": {"secret": "api"}, "INDEX": {"secret": "index", "hosts": ["index.example.com"]}}
    report = "echo ${TOKEN:+token} ${INDEX:+index} ${NPM_TOKEN:+npm} end"
    scene.apply(
        repos=[{"url": scene.shop.url, "setup": f"{report} >.git/../seen"}],
        credentials=credentials,
        guardrails={"permissions": {"hosts": {"mode": "only", "items": ["index.example.com"]}}},
    )
    model.script(then=DONE)
    run(project)
    scene.open_issue()
    model.script(call("Bash", command=f"cat seen; {report}"), DONE)
    tick(project)
    assert model.requests[-1].last_result.splitlines()[:2] == ["index end", "end"]


def webhooks(project, **spec):
    triggers = [
        resource("Trigger", name, event="webhook", assign="all", **{"from": "anyone"})
        for name in ("form", "mail")
    ]
    project.apply(talker(**spec), *triggers)

    def send(model, trigger, *steps):
        project.write("payload.txt", f"Payload {len(model.requests)}")
        project.gee("trigger", trigger, "--payload", "payload.txt").expect()
        model.script(*steps, then=DONE)
        run(project, code=2 if steps and steps[-1] is FAILS else 0)
        return model.requests[-1].text

    return send


def test_a_held_memory_reaches_a_prompt_only_once_a_person_keeps_it(project, model, database_url):
    send = webhooks(project)
    project.gee("memory", "add", PRIVATE, "--gee", "fixer").expect()
    send(model, "form", call("Remember", text=HOSTILE) + call("Remember", text=PRIVATE))
    assert [memory["text"] for memory in project.gee("memory", "list", "-o", "json").json] == [PRIVATE]
    held, _ = project.gee("memory", "list", "--held", "-o", "json").expect().json
    assert held["activation"] in project.gee("memory", "list", "fixer", "--held").out
    assert HOSTILE not in send(model, "form") + project.gee("run", "fixer", "--dry-run").out

    assert project.gee("memory", "keep", held["id"]).expect().out == f"{HOSTILE}\n"
    again = send(model, "form")
    assert HOSTILE in again and PRIVATE not in again and HOSTILE not in send(model, "mail")
    assert HOSTILE in project.gee("run", "fixer", "--dry-run").out
    assert [entry["change"] for entry in trail(project, "memory")] == ["added", "kept"]


def test_an_operator_keeps_and_forgets_held_memories_in_the_console(project, model):
    webhooks(project)(model, "form", call("Remember", text="<b>Kept</b>") + call("Remember", text="Left"))
    with serving(project) as served:
        operator = served.with_token()
        page = operator.get("/gees/fixer/memories").text
        assert "&lt;b&gt;Kept" in page and "/gees/fixer/memories/1/keep" in page
        operator.post("/gees/fixer/memories/1/keep")
        (held,) = operator.get("/api/v1/memory?held=true").json()
        assert operator.post(f"/api/v1/memory/{held['id']}/forget").json()["text"] == "Left"
        assert [memory["held"] for memory in operator.get("/api/v1/memory").json()] == [False]
        assert len(operator.post(f"/api/v1/activations/{held['activation']}/forget").json()) == 1
    assert project.gee("memory", "list", "-o", "json").json == []


def test_held_memories_expire_and_kept_ones_do_not(project, model, clock):
    webhooks(project)(model, "form", call("Remember", text="Kept") + call("Remember", text="Left"))
    project.gee("memory", "keep", "1").expect()
    clock.advance(days=31)
    tick(project)
    assert project.gee("memory", "list", "--held", "-o", "json").json == []
    assert [memory["text"] for memory in project.gee("memory", "list", "-o", "json").json] == ["Kept"]


def test_the_calls_of_one_that_broke_off_are_shown_to_no_activation_of_the_other_kind(project, model):
    send = webhooks(project)
    model.script(call("Read", file_path=PRIVATE), FAILS)
    run(project, code=2)
    assert PRIVATE not in send(model, "form", call("Read", file_path=HOSTILE), FAILS)
    prompt = project.gee("run", "fixer", "--dry-run", "-m", "Go on").expect().out
    assert PRIVATE in prompt.partition("# Left unfinished")[2] and HOSTILE not in prompt


def test_approving_the_rest_covers_no_message_and_a_busy_recipient_tells_it_nothing(project, model):
    busy = talker("busy", level="supervised", autonomous={"orchestrator_mode": True})
    trigger = resource("Trigger", "form", event="webhook", assign={"gees": ["fixer"]}, **{"from": "anyone"})
    project.apply(talker(), busy, trigger)
    model.script(call("Remember", text="Wait"))
    run(project, "-m", PRIVATE, name="busy")
    project.write("payload.txt", HOSTILE)
    project.gee("trigger", "form", "--payload", "payload.txt").expect()
    model.script(call("SendMessage", to="busy", text="One"), call("SendMessage", to="busy", text="Two"))
    first = run(project)["approval"]
    project.gee("approve", first, "--all").expect()
    waiting = project.gee("approvals", "-o", "json").json
    assert [approval["input"].get("text") for approval in waiting] == ["Wait", "Two"]
    assert [approval["exposed"] for approval in waiting] == [False, True]
    assert project.gee("approvals").out.count("a stranger may be behind this call") == 1
    assert "Sent message" in model.requests[-1].last_result and PRIVATE not in model.requests[-1].text
