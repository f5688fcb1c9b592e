"""The project activity log: commits, changed files, test runs and errors, for whoever comes next.

A Gee's own log has all of its entries. Each repo has one too, which every Gee that works on it reads,
and which therefore holds only what is about that repo.
"""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from reconciler.home.applied import AppliedGee
from reconciler.home.runtime_files import HomeFolder
from reconciler.locations import STATE_FOLDER
from reconciler.runtime.clock import stamp
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.states import State
from reconciler.runtime.features.sessions.session import LOG, session_of
from reconciler.runtime.sections import one_line
from reconciler.runtime.state import events
from reconciler.runtime.state.payloads import CallFinished
from reconciler.runtime.workspace.folders import Checkout
from reconciler.runtime.workspace.mirror import BASE
from reconciler.runtime.workspace.workspace import Workspace
from reconciler.text import listing, shorten, visible

MAX_SHOWN, MAX_LANDED_SHOWN = 30, 20
LANDED = "landed"
"""The kind of entry for a commit that reached a repo's `ref`. It is git's word, and no Gee's."""
MAX_LINE_CHARACTERS = 400
MAX_LOG_BYTES = 2**20
_OWN = ".gee/project.log"
_TAIL_BYTES = 256_000
_RUNS_TESTS = re.compile(
    r"\b(pytest|unittest|tox|nox|jest|vitest|rspec|ctest|phpunit"
    r"|(npm|pnpm|yarn|bun)( run)? test|(make|cargo|go|mvn|gradlew?|dotnet|mix) test)\b"
)


class Logged(State):
    key = "activity"
    up_to: int = 0
    """The id of the last event that the log has taken in."""
    files: set[str] = Field(default_factory=set, exclude=True)


class LogEntry(NamedTuple):
    kind: str
    text: str
    repo: str | None = None


def _shared(home: Path, url: str) -> tuple[HomeFolder, str]:
    key = hashlib.sha256(url.rstrip("/").removesuffix(".git").encode()).hexdigest()[:16]
    return HomeFolder(home, STATE_FOLDER), f"projects/{key}/{_OWN}"


def recent(gee: AppliedGee) -> list[str]:
    logs = [(HomeFolder.of(gee), _OWN), *(_shared(gee.home, repo.url) for repo in gee.spec.repos)]
    lines = dict.fromkeys(
        line for folder, name in logs for line in folder.read(name, _TAIL_BYTES).splitlines()
    )
    # Counted apart, so that a busy repo cannot push the Gee's own work out.
    work, landed = [], []
    own_repos = tuple(f"git {LANDED}: {repo.url} " for repo in gee.spec.repos)
    for line in sorted(filter(None, lines), key=_time_of):
        entry = line.partition(" ")[2]
        if not entry.startswith(f"git {LANDED}: "):
            work.append(line)
        elif entry.startswith(own_repos):
            landed.append(line)
    shown = sorted([*work[-MAX_SHOWN:], *landed[-MAX_LANDED_SHOWN:]], key=_time_of)
    return [shorten(line, MAX_LINE_CHARACTERS) for line in shown]


def _time_of(line: str) -> str:
    return line.partition(" ")[0]


def log(run: Run, *entries: LogEntry) -> None:
    session = session_of(run.gee, run.states)
    who, now = f"{run.gee.name}/{session.name}", stamp(run.host.clock.now())
    lines = []
    for kind, text, repo in entries:
        line = run.mask(f"{now} {'git' if kind == LANDED else who} {kind}: {text}")
        lines.append((shorten(visible(one_line(line)), MAX_LINE_CHARACTERS), repo))
    if lines:
        everything = "\n".join(line for line, _ in lines)
        HomeFolder.of(run.gee).append(_OWN, everything, MAX_LOG_BYTES)
        session.append(LOG, everything, MAX_LOG_BYTES)
    for line, repo in lines:
        if repo:
            folder, name = _shared(run.host.home, repo)
            folder.append(name, line, MAX_LOG_BYTES)


def log_work(run: Run, workspace: Workspace) -> None:
    """What the Gee has done since this was last called, as seen from outside: not what it says it did."""
    logged = run.states.of(Logged)
    with run.host.database.read() as connection:
        trail = events.find(connection, activation_id=run.id, after=logged.up_to)
    writes = [result for entry in trail if (result := entry.payload(CallFinished)) and result.writes]
    if not writes or workspace.unavailable:
        return
    logged.up_to = trail[-1].id
    only_repo = workspace.checkouts[0].repo.url if len(workspace.checkouts) == 1 else None
    tests = [
        LogEntry("tests", f"{'failed' if write.is_error else 'passed'}: {command}", only_repo)
        for write in writes
        if (command := write.foreground_command) and _RUNS_TESTS.search(command)
    ]
    log(run, *_files(run, workspace), *tests[-5:])
    run.control.check()  # One that was interrupted has no sandbox left to ask.
    known = HomeFolder.of(run.gee).read(_OWN, _TAIL_BYTES)
    log(run, *(entry for each in workspace.checkouts for entry in _commits(run, workspace, each, known)))


def _files(run: Run, workspace: Workspace) -> Iterator[LogEntry]:
    logged = run.states.of(Logged).files
    changed = sorted(workspace.changed_files() - logged)
    logged.update(changed)
    places = [(workspace.output, None), *((each.path, each.repo.url) for each in workspace.checkouts)]
    for folder, repo in places:
        if inside := [path.removeprefix(f"{folder}/") for path in changed if path.startswith(f"{folder}/")]:
            yield LogEntry("changed", f"{folder.name}: {listing(inside)}", repo)


def _commits(run: Run, workspace: Workspace, checkout: Checkout, known: str) -> Iterator[LogEntry]:
    chosen = ["--fixed-strings", f"--author=<{run.gee.gee_id}>", "--since=1.day", "--max-count=20"]
    shown = ["--reverse", "--name-only", "--format=%x00%H %s"]
    arguments = ["log", *chosen, *shown, "--ignore-missing", "HEAD", "--branches", "--not", BASE, "--"]
    answer = workspace.sandbox.call(
        "read_git", git=workspace.git, arguments=arguments, cwd=checkout.path, timeout=workspace.within(30)
    )
    for record in answer["output"].split("\0")[1:21]:
        heading, *files = record.strip().split("\n")
        commit, _, subject = run.mask(heading).partition(" ")
        if f" {commit[:10]} " not in known:
            text = f"{checkout.name} {commit[:10]} {shorten(subject, 150)} ({listing(filter(None, files))})"
            yield LogEntry("commit", text, checkout.repo.url)
