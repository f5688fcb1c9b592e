"""What people have made of one act, as the forge tells it now. Strangers and Gees never count."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from reconciler.forge.base import Repository, anchor_of
from reconciler.forge.errors import Missing
from reconciler.forge.markers import MARKER
from reconciler.forge.records import Issue, Item, Post, Reaction, TimelineEvent
from reconciler.runtime.state.acts import PULL_OUTCOMES, Act
from reconciler.runtime.state.outcomes import Outcome, Words
from reconciler.text import shorten

LABEL_KEPT_AFTER = timedelta(days=7)
IGNORED_AFTER = timedelta(days=14)
# A label that is added this near to the removal of another takes its place.
_RELABELLING = timedelta(hours=1)
_MOST_WORDS, _LONGEST_WORDS = 3, 1000
# A forge's times are in whole seconds, and its hosts' clocks differ a little.
_CLOCK_SLACK = timedelta(seconds=5)


class Judgement(NamedTuple):
    outcome: Outcome
    words: Sequence[Words] = ()
    instead: Sequence[str] = ()


def judge(repository: Repository, act: Act, now: datetime) -> Judgement:
    try:
        judgement = _Judge(repository, act, now).judgement()
    except Missing:  # The item or its repository is gone, which takes back nothing that people had said.
        return Judgement("ignored") if act.outcome == "pending" else unchanged(act, now)
    return _timed_out(act, judgement, now)


def unchanged(act: Act, now: datetime) -> Judgement:
    """For when the forge will not tell."""
    return _timed_out(act, Judgement(act.outcome, [Words(*words) for words in act.words], act.instead), now)


def _timed_out(act: Act, judgement: Judgement, now: datetime) -> Judgement:
    is_late = act.kind != "pull_request" and now - act.at >= IGNORED_AFTER
    return Judgement("ignored") if is_late and judgement.outcome == "pending" else judgement


class _Judge:
    def __init__(self, repository: Repository, act: Act, now: datetime) -> None:
        self._repository, self._act, self._now = repository, act, now
        self._item = Item(act.number, act.is_pull)
        self._since = act.forge_time or act.at

    def judgement(self) -> Judgement:
        return {
            "pull_request": self._pull_request,
            "label": self._label,
            "comment": self._comment,
            "review": self._review,
            "issue": self._new_issue,
        }[self._act.kind]()

    def _counts(self, login: str) -> bool:
        """Gees post as the token's account, and those of other homes as apps."""
        is_gee = self._repository.is_ours(login) or login.endswith("[bot]")
        return not is_gee and self._repository.access.is_proven(login)

    def _may_undo(self, login: str) -> bool:
        """Whether this account's closing of a pull request, or removal of a label, is a rejection.

        A merge, or a label that is left alone, is accepted whoever is behind it. To pass over a person here
        would leave only the good results. `gee` does neither, so under the token's account it was a person.
        """
        repository = self._repository
        return not login.endswith("[bot]") and (
            repository.is_collaborator(login) or repository.access.is_unknown(login)
        )

    def _issue(self) -> Issue:
        issue = self._repository.issue(self._item)
        if issue.created_at > self._since + _CLOCK_SLACK:
            raise Missing("another repository has taken its place")
        return issue

    def _rejected(self, posts: Iterable[Post], people: Iterable[str] | None = None) -> Judgement:
        """With the last that these people said, by default any collaborator."""
        wanted = None if people is None else set(people)
        said = [
            Words(post.author, shorten(post.body, _LONGEST_WORDS))
            for post in posts
            if post.body.strip() and (wanted is None or post.author in wanted) and self._counts(post.author)
        ]
        return Judgement("rejected", said[-_MOST_WORDS:])

    def _comments_since(self, moment: datetime) -> list[Post]:
        return [post for post in self._repository.comments_on(self._item) if post.created_at >= moment]

    def _pull_request(self) -> Judgement:
        pull = self._repository.pull_request(self._act.number)
        if pull.head_branch != self._act.subject:
            raise Missing("another repository has taken its place")
        if pull.state != "closed":
            return Judgement(PULL_OUTCOMES[pull.state])
        closing = _last_closing(self._repository.timeline(self._item))
        if not (closing and self._may_undo(closing.actor)):
            return Judgement("ignored")
        return self._rejected(self._repository.remarks(pull.number))

    def _new_issue(self) -> Judgement:
        issue = self._issue()
        if issue.is_open:
            return Judgement("pending")
        closing = _last_closing(self._repository.timeline(self._item)) if issue.closed_as else None
        if not (closing and self._counts(closing.actor)):
            return Judgement("ignored")
        if issue.closed_as == "completed":
            return Judgement("accepted")
        return self._rejected(self._repository.comments_on(self._item), [closing.actor])

    def _comment(self) -> Judgement:
        comments = self._repository.comments_on(self._item)
        for comment in comments:
            if anchor_of(comment.url) == anchor_of(self._act.subject):
                return self._by_reactions(self._repository.comment_reactions(comment), comment.created_at)
        return self._deleted()

    def _review(self) -> Judgement:
        reactions = self._repository.review_reactions(self._act.number, self._act.subject)
        return self._deleted() if reactions is None else self._by_reactions(reactions, self._since)

    def _by_reactions(self, reactions: Iterable[Reaction], posted_at: datetime) -> Judgement:
        counted = [reaction for reaction in reactions if self._counts(reaction.actor)]
        if against := [reaction.actor for reaction in counted if reaction.kind == "thumbs_down"]:
            if not self._item.is_pull:
                return self._rejected(self._comments_since(posted_at), against)
            remarks = self._repository.remarks(self._act.number)
            return self._rejected((remark for remark in remarks if remark.created_at >= posted_at), against)
        return Judgement("accepted" if counted else "pending")

    def _deleted(self) -> Judgement:
        """Only a collaborator can delete another's post. One that went with its item is no verdict."""
        self._issue()
        if self._repository.is_gone(self._item):
            raise Missing("it has moved to another repository")
        return Judgement("rejected")

    def _label(self) -> Judgement:
        issue, timeline = self._issue(), self._repository.timeline(self._item)
        name = self._act.subject.lower()
        changes = [entry for entry in timeline if entry.label.lower() == name]
        ours = [
            entry for entry in changes if entry.kind == "labeled" and self._repository.is_ours(entry.actor)
        ]
        if not ours:  # The timeline lags, or the label was deleted from the repository.
            return Judgement("pending")
        added = min(ours, key=lambda entry: abs(entry.at - self._since))
        later = timeline[timeline.index(added) + 1 :]
        closing = None if issue.is_open else _last_closing(later)
        is_closed = bool(closing and self._counts(closing.actor))
        last = added
        for entry in later:
            if entry.at - added.at >= LABEL_KEPT_AFTER or (is_closed and entry is closing) or entry in ours:
                break
            if entry in changes and (entry.kind == "unlabeled" or self._counts(entry.actor)):
                last = entry
        if last.kind == "unlabeled":
            return self._label_removed(issue, added, last, later)
        if changes[-1].kind == "labeled" and name not in map(str.lower, issue.labels):
            return Judgement("ignored")  # It was renamed or deleted, and the forge does not say when.
        return Judgement(
            "accepted" if is_closed or self._now - self._act.at >= LABEL_KEPT_AFTER else "pending"
        )

    def _label_removed(
        self, issue: Issue, added: TimelineEvent, removal: TimelineEvent, later: Sequence[TimelineEvent]
    ) -> Judgement:
        if not self._may_undo(removal.actor) or self._is_displaced(removal, later):
            return Judgement("ignored")
        comments = self._comments_since(added.at)
        replies = (post for post in comments if post.author == issue.author and not self._is_gees(post))
        if any(post.created_at <= removal.at for post in replies):
            return Judgement("ignored")  # A label such as `needs-info` has then done its job.
        nearby = {
            entry.label.lower()
            for entry in later
            if entry.kind == "labeled"
            and abs(entry.at - removal.at) <= _RELABELLING
            and self._counts(entry.actor)
        }
        instead = nearby.intersection(map(str.lower, issue.labels)) - {removal.label.lower()}
        return self._rejected(comments, [removal.actor])._replace(instead=sorted(instead))

    def _is_gees(self, post: Post) -> bool:
        return self._repository.is_ours(post.author) and post.body.startswith(MARKER)

    def _is_displaced(self, removal: TimelineEvent, later: Sequence[TimelineEvent]) -> bool:
        """When a Gee adds `kind/bug`, Gitea may remove `kind/question` in the Gee's name."""
        scope = removal.label.rpartition("/")[0]
        return bool(scope and self._repository.is_ours(removal.actor)) and any(
            (entry.kind, entry.actor, entry.label.rpartition("/")[0]) == ("labeled", removal.actor, scope)
            and abs(entry.at - removal.at) <= _CLOCK_SLACK
            for entry in later
        )


def _last_closing(timeline: Sequence[TimelineEvent]) -> TimelineEvent | None:
    return next((entry for entry in reversed(timeline) if entry.kind == "closed"), None)
