"""Replying on a pull request. A reviewer's question gets its answer even if the Gee only says it."""

from contextlib import closing
from hashlib import sha256

from reconciler.diagnostics import DatabaseUnavailable, GeeError
from reconciler.forge.base import Forge
from reconciler.forge.markers import reply_marker
from reconciler.resolve.judge import CallFacts, judge
from reconciler.runtime.context.run import Run
from reconciler.runtime.features.pulls import wording
from reconciler.runtime.features.pulls.lifecycle import PullNews
from reconciler.runtime.features.pulls.work import PullsState
from reconciler.runtime.forges import connect, repository_at
from reconciler.runtime.state import pulls, spend
from reconciler.runtime.state.pulls import Pull

_REMINDER = "The reviewers have not seen that. To reply, call OpenPullRequest with your answer as its `body`."


def cost_so_far(run: Run) -> float:
    with run.host.database.read() as connection:
        return spend.of_activation(connection, run.id)[1] / spend.MICRO


def reply_on(run: Run, forge: Forge, pull: Pull, text: str) -> None:
    """An activation has one comment there, which a second reply rewrites."""
    assert pull.number
    with run.host.database.read() as connection:
        answered = pulls.newest_key_handed_to(connection, pull, run.id)
    # It is named for what it answers, so that a retry, or one after a restore, finds it again.
    work = sha256(answered.encode(errors="replace")).hexdigest()[:20] if answered else run.id
    marker = reply_marker(work, exposed=run.subject.exposed)
    comment = wording.update(marker, run.mask(text), run.gee, pull.tip, run.id, cost_so_far(run))
    repository_at(forge, pull.repo).upsert_comment(pull.number, comment, marker=marker)
    state = run.states.of(PullsState)
    state.replied |= state.answering == pull.id


def pass_on_answer(run: Run, answer: str) -> str | None:
    """Post it if the Gee could have, unasked. If that needs approval, this returns a reminder to ask."""
    state = run.states.of(PullsState)
    if state.answering is None or state.replied or state.reminded or not answer.strip():
        return None
    run.subject.refresh()
    with run.control.transaction() as connection:
        pull = pulls.get(connection, state.answering)
    call = CallFacts("OpenPullRequest", True, input={"body": answer}, repos=[pull.repo])
    outcome = judge(run.gee.spec, call, run.subject.local_time()).outcome
    if outcome == "ask":
        state.reminded = True
        return _REMINDER
    if outcome == "allow" and pull.state == "open":
        try:
            with closing(connect(run.host, run.control)) as forge:
                reply_on(run, forge, pull, answer)
        except DatabaseUnavailable:
            raise
        except GeeError as error:
            message = f"its answer did not reach {pull.url}: {error.message}"
            run.trail.problem(f"publish {pull.repo}", message, error.diagnostics[0].remedy)
        else:
            run.trail.record(PullNews.of(pull), f"its answer is posted on {pull.url}")
    return None
