"""The rules of `issue.commented`: which comments reply to a Gee, and how often that may wake it."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from reconciler.forge.markup import MARKER
from reconciler.forge.records import IssueComment
from reconciler.home.applied import AppliedFleet
from reconciler.markdown import code_span
from reconciler.resources.kinds import Key
from reconciler.runtime.state import trigger_events

MOST_REPLIES = 3
"""For one Trigger and one issue. A bot that answers each comment would never stop."""
_SIGNATURE = re.compile(r"\*From `([^`]+)`, an AI agent\.\*\s*\Z")


def signature(gee_name: str) -> str:
    """The host puts it after the model's text, so a post's end says truly which Gee made it."""
    return f"*From {code_span(gee_name)}, an AI agent.*"


def is_by_a_gee(comment: IssueComment) -> bool:
    """Of this fleet or of another."""
    return comment.body.startswith(MARKER)


class Thread(NamedTuple):
    """A Gee's comment, and what was said after it and before its next."""

    gee_uid: str
    comment: IssueComment
    replies: list[IssueComment]


def thread_of(
    reply: IssueComment,
    comments: Sequence[IssueComment],
    fleet: AppliedFleet,
    trigger: str,
    is_ours: Callable[[str], bool],
) -> Thread | None:
    """None unless one of the Trigger's Gees had commented before the reply."""
    threads: list[Thread] = []
    for comment in sorted(comments, key=lambda comment: comment.id):
        if not is_by_a_gee(comment):
            if threads:
                threads[-1].replies.append(comment)
        elif is_ours(comment.author) and (uid := _signer(comment, fleet, trigger)):
            threads.append(Thread(uid, comment, []))
    return next((thread for thread in threads if reply.id in (said.id for said in thread.replies)), None)


def _signer(comment: IssueComment, fleet: AppliedFleet, trigger: str) -> str | None:
    """The Gee's uid, if it has this Trigger. It may have been renamed since."""
    signed = _SIGNATURE.search(comment.body)
    uid = fleet.uids.get(Key("Gee", signed[1])) if signed else None
    return uid if uid and trigger in fleet.gees[fleet.keys[uid].name].spec.triggers else None


def next_turn(connection: Connection, trigger_uid: str, issue_key: str) -> str | None:
    """The key that counts one more reply, or None if there have been enough.

    They are counted here and not on the forge, where a person can delete their comments.
    """
    keys = [f"{issue_key} issue turn {number}" for number in range(MOST_REPLIES)]
    used = trigger_events.seen(connection, trigger_uid, keys)
    return next((key for key in keys if key not in used), None)
