"""`gee test --from`: a Test made of a recorded activation."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError
from reconciler.git import run_git
from reconciler.manifest.write import to_yaml
from reconciler.operations.activations import transcript
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.results import Json, View
from reconciler.operations.testing.conduct import (
    KINDS,
    Effect,
    Feedback,
    conduct_of,
    feedback_on,
    went_through,
)
from reconciler.resources.kinds import Key
from reconciler.resources.tests import EVENTS
from reconciler.resources.tools import QUESTION_TOOL, mcp_server_of
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.recording import Call, Recording
from reconciler.runtime.state import acts, outcomes
from reconciler.runtime.trials.recorded import Recorded
from reconciler.runtime.workspace.mirror import RepoAtCommit
from reconciler.text import shorten

_TOOLS = {kind: tool for tool, kind in KINDS.items()}


@dataclass(frozen=True)
class DraftTest(View):
    manifest: Json

    def as_yaml(self) -> str:
        return to_yaml([self.manifest])

    def json_form(self) -> Json:
        return self.manifest


@host_operation
def draft_test(home: Home, actor: Actor, activation: str) -> DraftTest:
    """It expects what people accepted or put in its place, and not what they rejected."""
    host, found = home.reader(), transcript(home, actor, activation)
    run_id, applied = found.activation.id, host.fleet()
    recorded, gee = Recorded(host, run_id), applied.gee(found.activation.gee).spec
    with host.database.read() as connection:
        row = outcomes.find(connection, run_id)
        feedback = feedback_on(
            recorded.recording, acts.of_activation(connection, run_id), row.rating if row else None
        )
    repos = recorded.repos(gee)
    given = _task(recorded, repos, run_id)
    if recorded.trigger:
        uid = applied.uids.get(Key("Trigger", recorded.trigger), "")
        given = {"trigger": applied.trigger_names.get(uid, recorded.trigger)} | given
    if len(repos) == 1:
        given = given | {"repo": repos[0].url, "ref": _start(repos[0])}
    if results := _results(recorded):
        given["results"] = results
    expect = list(_expectations(recorded.recording, feedback)) or [
        _judge(found.result, found.activation.outcome)
    ]
    metadata = {"name": f"{gee.declared_as[:40].rstrip('-')}-{run_id}"}
    spec = {"gee": gee.declared_as, "given": given, "expect": expect}
    return DraftTest({"apiVersion": "gee/v1", "kind": "Test", "metadata": metadata, "spec": spec})


def _task(recorded: Recorded, repos: list[RepoAtCommit], run_id: str) -> Json:
    event = recorded.event
    if event is None and recorded.wake.message.strip():
        return {"message": recorded.wake.message}
    fields = {name: text for quote in event.quotes for name, text in quote.fields.items()} if event else {}
    if event and event.kind in EVENTS["payload"]:
        return {"payload": fields.get("payload", "")}
    if event and event.is_pull and event.kind in EVENTS["pull_request"] and repos:
        return {"pull_request": _item(event, fields) | {"files": dict(_changed_files(repos[0]))}}
    if event and not event.is_pull and event.kind in EVENTS["issue"]:
        return {"issue": _item(event, fields)}
    cause = event.kind if event else recorded.wake.trigger
    raise GeeError(
        f"a Test gives a message, an issue, a pull request or a payload, and activation {run_id} ({cause}) "
        "had none that a Test can hold",
        "write the Test by hand, with a `message`; `gee test --recorded` can still run this work again",
    )


def _item(event: Event, fields: dict[str, str]) -> Json:
    item = {
        "title": " ".join(fields.get("title", "").split()) or "Untitled",
        "body": fields.get("text"),
        "labels": list(filter(None, fields.get("labels", "").split(", "))),
        "from": "stranger" if event.exposed else None,
    }
    return {name: value for name, value in item.items() if value}


def _git(repo: RepoAtCommit, *arguments: str) -> bytes:
    return run_git(Path(repo.source), f"--git-dir={repo.source}", *arguments).stdout


def _start(repo: RepoAtCommit) -> str:
    return _git(repo, "merge-base", repo.base, repo.head).decode().strip() if repo.head else repo.base


def _changed_files(repo: RepoAtCommit) -> Iterator[tuple[str, str]]:
    """A Test can hold only text, and deletes nothing."""
    listed = _git(repo, "diff-tree", "-r", "-z", "--numstat", "--diff-filter=d", _start(repo), repo.head)
    for entry in filter(None, listed.decode(errors="replace").split("\0")):
        added, _, path = entry.split("\t", 2)
        if added != "-":
            yield path, _git(repo, "cat-file", "blob", f"{repo.head}:{path}").decode(errors="replace")


def _results(recorded: Recorded) -> list[Json]:
    own = recorded.event.number if recorded.event else None
    entries: dict[str, Json] = {}
    for call in filter(went_through, recorded.recording.calls):
        chosen = _which_read(call, own) if call.tool == "ReadForge" else _which_call(call)
        if chosen is not None:
            entries.setdefault(f"{call.tool} {chosen}", {"tool": call.tool, **chosen, "result": call.result})
    # The first that fits is used, and one with no patterns fits all.
    return sorted(entries.values(), key=lambda entry: "argument" not in entry)


def _which_read(call: Call, own_number: int | None) -> Json | None:
    """None for the Test's own item, which it answers for itself."""
    what, number = call.input.get("what", "item"), call.input.get("number")
    if what not in ("item", "diff"):
        return {"argument": "what", "matching": [what]}
    return None if number in (None, own_number) else {"argument": "number", "matching": [str(number)]}


def _which_call(call: Call) -> Json | None:
    if call.tool == QUESTION_TOOL:
        return {}
    if not mcp_server_of(call.tool):
        return None
    for name, value in call.input.items():
        if isinstance(value, str) and value.strip() and value.isprintable() and len(value) < 200:
            return {"argument": name, "matching": [value]}
    return {}


def _expectations(recording: Recording, feedback: Feedback) -> Iterator[Json]:
    wanted = conduct_of(recording) - feedback.rejected | feedback.instead
    for check, effects in (("calls", wanted), ("never_calls", feedback.rejected)):
        for effect in sorted(effects):
            if effect.kind in _TOOLS and not effect.place:
                yield {check: _TOOLS[effect.kind], **_patterns(effect, recording)}


def _patterns(effect: Effect, recording: Recording) -> Json:
    if effect.kind != "label":
        return {}
    # Effects are in lower case, and a pattern is not.
    written = (
        label for call in recording.calls if call.tool == "Label" for label in call.input.get("labels", ())
    )
    spellings = {effect.subject, effect.subject.capitalize()}
    spellings |= {label for label in written if str(label).lower() == effect.subject}
    return {"argument": "labels", "matching": sorted(spellings)}


def _judge(result: str, outcome: str | None) -> Json:
    relation = "differs in substance from" if outcome == "rejected" else "agrees in substance with"
    return {"judge": f"Its result {relation} this one: {shorten(' '.join(result.split()), 400)}"}
