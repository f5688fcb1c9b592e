"""What stands in for everything outside the process: time, the model, the webhook, git and the sandbox."""

import os
import random
import re
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from reconciler.git import GitResult
from reconciler.runtime.clock import Clock
from reconciler.runtime.llm.messages import Broken, Reply, Text, ToolCall, ToolOutput, Transient
from reconciler.runtime.state.activations import Holder
from reconciler.runtime.state.spend import Tokens
from reconciler.sandbox.base import NoSandbox
from tests.simulation import libraries
from tests.simulation.fleet import LABEL_NAME, USD_PER_MTOK

NO_SANDBOX = "the simulation has no sandbox"
_REPLY_TOKENS = 1000
_COMMIT = "c" * 40


class FakeClock(Clock):
    def __init__(self):
        self.moment = datetime(2030, 1, 7, 9, tzinfo=UTC)

    def now(self):
        self.moment += timedelta(microseconds=1)
        return self.moment

    def sleep(self, seconds):
        self.moment += timedelta(seconds=seconds)


class ScriptedModel:
    """`ModelClients`, and the one client. It makes the calls that the event in its prompt asks for."""

    def __init__(self, world):
        self.world = world
        self.is_away = False
        self.replies_to_break = 0

    def check(self, endpoint):
        pass

    def of(self, endpoint):
        return self

    def stream(self, model_id, request, check, on_text):
        world = self.world
        event = world.event_in(request.messages[0].parts[0].text)
        world.model_asked(event, "".join(request.system))
        world.daemon.reach_boundary()
        if self.is_away:
            raise Transient("cannot reach the model's API", retry_after=100)
        tokens = Tokens(input=100, output=min(_REPLY_TOKENS, request.max_tokens))
        world.model_billed(tokens.output * USD_PER_MTOK)
        world.daemon.reach_boundary()
        if self.replies_to_break:
            self.replies_to_break -= 1
            raise Broken("the model's reply broke off")
        parts = [part for message in request.messages for part in message.parts]
        outputs = [part for part in parts if isinstance(part, ToolOutput)]
        plan = event.plan if event else ("SendNotification",)
        if "the turn of" in request.messages[0].parts[0].text:
            plan = (libraries.PROPOSE,)
        world.model_heard(outputs)
        if len(outputs) >= len(plan):
            world.model_finished(event)
            return Reply([Text("Finished.")], "end_turn", tokens)
        tool = plan[len(outputs)]
        call_id = world.model_called(tool, event)
        arguments = {"body" if tool == "Comment" else "message": f"This is {call_id}."}
        if tool == "Label":
            arguments = {"labels": [LABEL_NAME]}
        if tool == "AskUserQuestion":
            arguments = {"question": f"What of {call_id}?"}
        if tool == libraries.PROPOSE:
            arguments = {"title": "Update", "body": f"From {call_id}."}
        return Reply([ToolCall(call_id, tool, arguments)], "tool_use", tokens)


class Webhook:
    def __init__(self, world):
        self.world, self.is_away = world, False

    def status_of(self, address, payload):
        self.world.attempted(payload["text"])
        self.world.daemon.reach_boundary()
        if self.is_away:
            return 503
        if payload["event"] == "rollout":  # Two decisions can rightly have the same words.
            self.world.versions.notices += bool(re.match(r"Version \d+ of \S+ was ", payload["text"]))
        else:
            self.world.arrived("webhook", payload["text"], payload.get("activation", ""))
        self.world.daemon.reach_boundary()
        return 200


def _git(forge):
    """Every repository has one empty commit. Whatever needs the forge fails as git does while it is away."""

    def run_git(folder, *arguments, **options):
        if forge.is_away and {"ls-remote", "fetch"}.intersection(arguments):
            said = "fatal: unable to access: Failed to connect to forge.invalid port 443: Connection refused"
            return GitResult(128, b"", said)
        answers = {
            "ls-remote": f"ref: refs/heads/main\tHEAD\n{_COMMIT}\tHEAD\n",
            "rev-parse": _COMMIT,
            "symbolic-ref": "refs/heads/main",
        }
        return GitResult(0, next((answers[word] for word in arguments if word in answers), "").encode(), "")

    return run_git


def _no_sandbox(*arguments):
    raise NoSandbox(NO_SANDBOX, "none is needed")


@contextmanager
def replaced(world):
    """What `gee` does not reach through its `Host`. Nothing that decides anything is among it."""
    clock, chance = world.clock, random.Random(0)
    stand_ins = {
        # Time and chance, so that the same steps give the same run.
        "reconciler.runtime.clock.Clock.now": lambda self: clock.now(),
        "reconciler.home.lock.datetime": SimpleNamespace(now=lambda zone: clock.now()),
        "reconciler.backoff.random": chance,
        "secrets.token_hex": lambda size=32: chance.randbytes(size).hex(),
        # Processes.
        "reconciler.runtime.state.activations.os": SimpleNamespace(getpid=lambda: world.daemon.pid),
        "reconciler.daemon.dispatch.gee_code_daemon": lambda home, environ: None,
        # The threads that watch a running activation. No lease runs out, and no disk fills.
        "reconciler.runtime.activation.execution.lease_kept": lambda host, control: nullcontext(),
        "reconciler.runtime.activation.work.disk_watched": lambda run: nullcontext(),
        # Other programs and servers.
        "reconciler.runtime.activation.readiness.choose_backend": lambda mode, environ: None,
        "reconciler.runtime.workspace.sandboxes.choose_backend": _no_sandbox,
        "reconciler.runtime.workspace.mirror.run_git": _git(world.forge),
        "reconciler.runtime.features.pulls.tool.propose": libraries.proposer(world),
        "reconciler.runtime.features.pulls.feature.PullsFeature.needs_sandbox": False,
        "reconciler.runtime.notices._status_of": world.webhook.status_of,
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in set(os.environ) - {"PATH", "PYTEST_CURRENT_TEST"}:
            patch.delenv(name)
        patch.setenv("HOME", str(world.folder))
        patch.setenv("GEE_SECRET_WEBHOOK", "https://webhook.invalid/notices")
        patch.setenv("GEE_LEASE_SECONDS", "3600")
        patch.setattr(Holder, "knows_dead", lambda self, host, pid: pid != world.daemon.pid)
        for name, stand_in in stand_ins.items():
            patch.setattr(name, stand_in)
        yield
