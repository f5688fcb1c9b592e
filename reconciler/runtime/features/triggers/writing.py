"""Comment, Label, Review and CreateIssue."""

import re
from collections.abc import Callable, Iterable
from datetime import timedelta

from pydantic import Field

from reconciler.forge.base import Posted, Repository, anchor_of
from reconciler.forge.errors import Rejected
from reconciler.forge.markers import PostMarker
from reconciler.forge.markup import LONGEST_TEXT, safe_markdown, safe_title
from reconciler.forge.records import FileDiff, Item, LineComment
from reconciler.markdown import code_span
from reconciler.runtime.agent.tool import ToolError, ToolInput, ToolResult
from reconciler.runtime.features.triggers.access import (
    Answering,
    Call,
    ForgeInput,
    ForgeTool,
    ItemInput,
    marker_for,
)
from reconciler.runtime.features.triggers.finding import item_key
from reconciler.runtime.features.triggers.replies import signature
from reconciler.runtime.state import acts, trigger_events
from reconciler.runtime.state.acts import HOUR, Act
from reconciler.text import count

# Within the time for which every act is followed, so retention cannot have dropped a label's record.
_LONGEST_RETRY = timedelta(days=13)
_LIMITS = "Markdown. It cannot mention anyone, close anything or show an image."
MOST_LINE_COMMENTS = 50


class PostingTool(ForgeTool[Call]):
    exclusive = True

    def settled_inputs(self) -> list[str]:
        return super().settled_inputs() + (["number"] if self.event else [])

    def forge_writes(self, call: Call) -> int:
        return self._so_far() + 1

    def _so_far(self) -> int:
        return sum(place.startswith(f"{self.name} ") for place in self._run.states.of(Answering).posted)

    def check(self, call: Call) -> None:
        self.where(call)

    def pretend(self, call: Call) -> ToolResult:
        posts = self.forge_writes(call) - self._so_far()
        self._run.states.of(Answering).posted += [f"{self.name} {self.where(call)}"] * posts
        return super().pretend(call)

    def where(self, call: Call) -> str:
        return self.url(call) + (f"#{self.number(call)}" if isinstance(call, ItemInput) else "")

    def fit_to_post(self, text: str) -> str:
        return safe_markdown(self._run.mask(text))

    def signed(self, text: str) -> str:
        return "\n\n".join(filter(None, (self.fit_to_post(text), signature(self._run.gee.name))))

    def record(self, call: Call, repository: Repository, kind: acts.Kind, item: Item, subject: str) -> None:
        """It is on the forge by now, so it is recorded even if the activation has been stopped meanwhile."""
        run, now = self._run, self._run.host.clock.now()
        # A label has no name of its own on the forge, and an issue's URL has no anchor.
        name = f"{run.id} {self.url(call)} {subject}" if kind == "label" else anchor_of(subject) or subject
        act = Act(
            id=f"{kind} {item.number} {name}",
            activation_id=run.id,
            gee_uid=run.gee.uid,
            kind=kind,
            at=now,
            repo=self.url(call),
            number=item.number,
            is_pull=item.is_pull,
            subject=subject,
            forge_time=repository.forge.last_heard(),
            due_at=now,
            checked_at=now,
        )
        with run.host.database.write() as connection:
            acts.add(connection, act, now)

    def post(self, call: Call, send: Callable[[PostMarker], Posted], about: str = "") -> Posted:
        repo = self.url(call)
        rest = self.where(call).removeprefix(repo) + about
        posted = send(marker_for(self._run, self.name, repo, rest))
        self._run.states.of(Answering).posted.append(f"{self.name} {repo}{rest}")
        return posted


def _told(posted: Posted) -> str:
    if posted.was_there:
        return f"An earlier try at this work posted {posted.url}, so this was not posted."
    return f"Posted {posted.url}"


class CommentInput(ItemInput):
    body: str = Field(pattern=r"\S", max_length=LONGEST_TEXT, description=_LIMITS)


class Comment(PostingTool[CommentInput]):
    name = "Comment"
    description = "Comment on an issue or a pull request. You may post few, so say it all in one."
    input_model = CommentInput

    def preview(self, call: CommentInput) -> str:
        return f"Comment on {self.where(call)}:\n\n{call.body}"

    def act(self, call: CommentInput, repository: Repository) -> str:
        item, body = self.item(self.number(call), repository), self.signed(call.body)
        posted = self.post(call, lambda marker: repository.comment(item, body, marker))
        self.record(call, repository, "comment", item, posted.url)
        return _told(posted)


class LabelInput(ItemInput):
    labels: list[str] = Field(min_length=1, max_length=100)


class Label(PostingTool[LabelInput]):
    name = "Label"
    description = "Add labels to an issue or a pull request, of those that your prompt lists."
    input_model = LabelInput

    def subject(self, call: LabelInput) -> list[str]:
        return list(dict.fromkeys(call.labels))

    def forge_writes(self, call: LabelInput) -> int:
        return self._so_far() + len(self.subject(call))

    def preview(self, call: LabelInput) -> str:
        return f"Label {self.where(call)}: {', '.join(self.subject(call))}"

    def act(self, call: LabelInput, repository: Repository) -> str:
        run, number, labels = self._run, self.number(call), self.subject(call)
        item = self.item(number, repository)
        if not item.is_pull:
            # First, so that no poll can see the label without knowing that it is ours.
            with run.control.transaction() as connection:
                key, now = item_key(self.url(call), number), run.host.clock.now()
                trigger_events.note_labels(connection, key, labels, now)
        run.states.of(Answering).posted += [f"{self.name} {label}" for label in labels]
        had = repository.issue(item).labels
        try:
            repository.add_labels(item, labels)
        except Rejected:  # Some may have been added all the same.
            self._record_new(call, repository, item, had, repository.issue(item).labels)
            raise
        self._record_new(call, repository, item, had, labels)
        return f"#{number} has {', '.join(labels)}"

    def _record_new(
        self, call: LabelInput, repository: Repository, item: Item, had: Iterable[str], has: Iterable[str]
    ) -> None:
        """A label that was there already is other work."""
        present = set(map(str.lower, has)).intersection(map(str.lower, call.labels))
        old = present.intersection(map(str.lower, had))
        for label in sorted(present - old | self._unrecorded(repository, item, old)):
            self.record(call, repository, "label", item, label)

    def _unrecorded(self, repository: Repository, item: Item, labels: set[str]) -> set[str]:
        """Those that an earlier try added, and was then cut off before it could record."""
        timeline = repository.timeline(item) if labels else []
        additions = {entry.label.lower(): entry for entry in timeline if entry.kind == "labeled"}
        since = self._run.host.clock.now() - _LONGEST_RETRY
        ours = [
            label
            for label, entry in additions.items()
            if label in labels and entry.at >= since and repository.is_ours(entry.actor)
        ]
        with self._run.host.database.read() as connection:
            return {
                label for label in ours if not acts.has_label(connection, item.number, label, since - HOUR)
            }


class LineInput(ToolInput):
    path: str = Field(max_length=1000, description="From the top of the repository.")
    line: int = Field(ge=1, description="In the file as the pull request leaves it, and within the diff.")
    body: str = Field(pattern=r"\S", max_length=4000)


class ReviewInput(ItemInput):
    body: str = Field(pattern=r"\S", max_length=LONGEST_TEXT, description=f"Your summary. {_LIMITS}")
    comments: list[LineInput] = Field(
        default=[], max_length=MOST_LINE_COMMENTS, description="On single lines."
    )


class Review(PostingTool[ReviewInput]):
    name = "Review"
    description = "Review a pull request, with comments on its lines. It neither approves nor blocks."
    input_model = ReviewInput

    def preview(self, call: ReviewInput) -> str:
        lines = (f"{one.path}:{one.line}: {one.body}" for one in call.comments)
        return "\n\n".join([f"Review of {self.where(call)}:", call.body, *lines])

    def _refuse_an_issue(self) -> None:
        if (item := self.event and self.event.item) and not item.is_pull:
            raise ToolError(f"#{item.number} is an issue, and only a pull request can be reviewed")

    def pretend(self, call: ReviewInput) -> ToolResult:
        self._refuse_an_issue()
        return super().pretend(call)

    def act(self, call: ReviewInput, repository: Repository) -> str:
        number, event = self.number(call), self.event
        self._refuse_an_issue()
        head = self.pull_request(number, repository).head_commit
        commit = event.commit if event else head
        # A forge refuses a whole review for one line outside the diff, so those go into the summary.
        shown = _lines_in(repository.diff(number)) if call.comments and commit == head else set()
        try:
            return self._review(call, repository, commit, shown)
        except Rejected:  # A force push has taken that commit out of the pull request.
            head = repository.pull_request(number).head_commit
            note = (
                f"This review is of commit {commit}, which has since been replaced." if head != commit else ""
            )
            return self._review(call, repository, head, set(), note)

    def _review(
        self,
        call: ReviewInput,
        repository: Repository,
        commit: str,
        shown: set[tuple[str, int]],
        note: str = "",
    ) -> str:
        placed = [
            LineComment(comment.path, comment.line, self.fit_to_post(comment.body))
            for comment in call.comments
            if (comment.path, comment.line) in shown
        ]
        others = [
            _for_the_summary(comment)
            for comment in call.comments
            if (comment.path, comment.line) not in shown
        ]
        number, body = self.number(call), self.signed("\n\n".join(filter(None, [note, call.body, *others])))
        posted = self.post(call, lambda marker: repository.review(number, commit, body, placed, marker))
        self.record(call, repository, "review", Item(number, is_pull=True), posted.url)
        return _told(posted) + (
            f" ({count(len(others), 'comment')} outside the diff went into the summary)" if others else ""
        )


def _lines_in(diff: Iterable[FileDiff]) -> set[tuple[str, int]]:
    """Each path and line that a diff shows on its new side. A review can comment on only these."""
    return {
        (file.path, line)
        for file in diff
        for start, size in re.findall(r"(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@", file.text)
        for line in range(int(start), int(start) + int(size or 1))
    }


def _for_the_summary(comment: LineInput) -> str:
    """A block of code must begin its own line."""
    between = "\n\n" if "\n" in comment.body else " "
    return f"{code_span(f'{comment.path}:{comment.line}')}:{between}{comment.body}"


class CreateIssueInput(ForgeInput):
    title: str = Field(pattern=r"\S", max_length=200)
    body: str = Field(default="", max_length=LONGEST_TEXT, description=_LIMITS)


class CreateIssue(PostingTool[CreateIssueInput]):
    name = "CreateIssue"
    description = "Open an issue. See first that there is none about the same thing, if you can."
    input_model = CreateIssueInput

    def preview(self, call: CreateIssueInput) -> str:
        return f"New issue in {self.where(call)}\nTitle: {call.title}\n\n{call.body}"

    def act(self, call: CreateIssueInput, repository: Repository) -> str:
        title, body = safe_title(self._run.mask(call.title)), self.signed(call.body)
        # With no event to say that two tries are the same work, only the title can.
        about = "" if self._run.states.of(Answering).event else title
        posted = self.post(call, lambda marker: repository.create_issue(title, body, marker), f" {about}")
        item = Item(int(posted.url.rpartition("/")[2]), is_pull=False)
        self.record(call, repository, "issue", item, posted.url)
        return _told(posted)
