"""Posting a review on its pull request, where the acceptance of its widening is kept too."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from reconciler.forge.review import post_review
from reconciler.operations.review.branches import Review
from reconciler.plan.model import Plan

Acceptance = Literal["now", "earlier"]


class PostedReview(NamedTuple):
    url: str
    accepted: bool
    """Whether it widens authority, and that is accepted."""


def post(
    pull_request: str, marker: str, body: str, review: Review, accept: Acceptance | None
) -> PostedReview:
    """With `earlier`, an acceptance stands only if the comment has one for this commit and this widening."""
    authority, accepted = review.plan.authority, False
    record = _acceptance(review.plan, review.head or "")

    def updated(standing: str) -> str:
        nonlocal accepted
        # Only at the very end, where no text from a manifest can stand.
        stands = accept == "earlier" and standing.rstrip().endswith(record.rpartition("\n")[2])
        accepted = (accept == "now" or stands) and bool(authority.fleet_wide or authority.widened())
        return f"{body}\nReviewed {review.subject}.\n{record if accepted else ''}"

    url = replace_comment(pull_request, marker, updated)
    return PostedReview(url, accepted)


def replace_comment(pull_request: str, marker: str, body: str | Callable[[str], str]) -> str:
    """Returns its URL. Any acceptance in it is gone, unless `body` carries it over."""
    return post_review(pull_request, body, marker=marker, checkout=Path.cwd())


def _acceptance(plan: Plan, commit: str) -> str:
    """A comment's last lines. They hold for one commit, and for what it widened when it was accepted."""
    gains = [
        (change.gee, change.verdict, [reason.what for reason in change.reasons])
        for change in plan.authority.gees
    ]
    digest = sha256(repr((commit, gains, plan.authority.fleet_wide)).encode()).hexdigest()
    return f"\n**Accepted** for commit {commit[:12]}.\n\n<!-- accepted {digest} -->"
