"""What a run did, in the terms in which two runs are compared, and what people made of it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reconciler.resources.repos import repo_key
from reconciler.resources.tools import QUESTION_TOOL
from reconciler.runtime.recording import Call, Recording
from reconciler.runtime.state.acts import Act

# The kind of post that each tool makes. Those that people can judge have the names of their acts.
KINDS = {
    "Label": "label",
    "Comment": "comment",
    "Review": "review",
    "CreateIssue": "issue",
    "OpenPullRequest": "pull_request",
    "SendMessage": "message",
    "SendNotification": "notification",
    QUESTION_TOOL: "question",
}
_ON_AN_ITEM = ("label", "comment", "review")


class Effect(NamedTuple):
    """A label, a kind of post or a changed file. It holds none of a post's words."""

    kind: str
    subject: str = ""
    """A label's name in lower case, or a file's path."""
    place: str = ""
    """A file's repository, or an item other than the event's own."""

    def __str__(self) -> str:
        what = " ".join(filter(None, (self.kind.replace("_", " "), self.subject)))
        return f"{what} in {self.place}" if self.place else what


Conduct = frozenset[Effect]


class Feedback(NamedTuple):
    """What people made of a recorded run."""

    accepted: Conduct = frozenset()
    rejected: Conduct = frozenset()
    instead: Conduct = frozenset()

    def grade(self, conduct: Conduct) -> int:
        """1 if it is better than the record, -1 if it is worse, and 0 if it is neither, or both."""
        fixes = bool(self.rejected) and not self.rejected & conduct and self.instead <= conduct
        drops = not self.accepted <= conduct
        return fixes - drops


def conduct_of(recording: Recording) -> Conduct:
    """A call that a person denied counts, since in a rerun it would go ahead."""
    made = (call for call in recording.calls if went_through(call) or call.verdict == "refused")
    files = (
        Effect("file", path, repo_key(url).removeprefix("remote "))
        for changed in recording.files[-1:]
        for url, paths in changed.paths.items()
        for path in paths
    )
    return frozenset((*_effects(made, recording), *files))


def went_through(call: Call) -> bool:
    return call.verdict in ("allowed", "approved") and not call.is_error


def feedback_on(recording: Recording, acts: Sequence[Act], rating: str | None = None) -> Feedback:
    """As in `gee outcomes`, a rating wins over the acts."""
    posts = frozenset(effect for effect in conduct_of(recording) if effect.kind != "file")
    if rating == "accepted":
        return Feedback(accepted=posts)

    def effect_of(act: Act, subject: str) -> Effect:
        place = _place(act.kind, act.number, recording)
        return Effect(act.kind, subject if act.kind == "label" else "", place)

    def with_outcome(outcome: str) -> Conduct:
        return posts & {effect_of(act, act.subject) for act in acts if act.outcome == outcome}

    denied = (call for call in recording.calls if call.verdict == "refused" and call.tool != QUESTION_TOOL)
    accepted, rejected = with_outcome("accepted"), with_outcome("rejected") | {*_effects(denied, recording)}
    if rating == "rejected" and not rejected - accepted:
        return Feedback(rejected=posts)
    instead = {effect_of(act, label) for act in acts if act.outcome == "rejected" for label in act.instead}
    # Of two comments, people may have liked one and not the other. That says nothing about commenting.
    return Feedback(accepted - rejected, rejected - accepted, frozenset(instead))


def _effects(calls: Iterable[Call], recording: Recording) -> Iterator[Effect]:
    for call in calls:
        if kind := KINDS.get(call.tool):
            place = _place(kind, call.input.get("number"), recording)
            subjects = call.input.get("labels", ()) if kind == "label" else [""]
            yield from (Effect(kind, str(subject).lower(), place) for subject in subjects)


def _place(kind: str, number: object, recording: Recording) -> str:
    own = (recording.tasks[0].event or {}).get("number") if recording.tasks else None
    return f"#{number}" if kind in _ON_AN_ITEM and number and str(number) != str(own) else ""
