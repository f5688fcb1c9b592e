"""The rules of `issue.commented`: which comments reply to a Gee, and how often that may wake it."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from reconciler.forge.markers import MARKER
from reconciler.forge.records import IssueComment
from reconciler.home.applied import AppliedFleet
from reconciler.markdown import code_span
from reconciler.resources.kinds import Key
from reconciler.runtime.state import trigger_events

MOST_REPLIES = 3
"""For one Trigger and one issue. A bot that answers each comment would never stop."""
_COMMAND = re.compile(r"\s*/gee[ \t]")
_SIGNATURE = re.compile(r"\*From `([^`]+)`, an AI agent\.\*\s*\Z")


def signature(gee_name: str) -> str:
    """The host puts it after the model's text, so a post's end says truly which Gee made it."""
    return f"*From {code_span(gee_name)}, an AI agent.*"


def may_be_a_reply(comment: IssueComment) -> bool:
    """A command is none, and nor is a post by a Gee, of this fleet or of another."""
    return not (comment.body.startswith(MARKER) or _COMMAND.match(comment.body))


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
        is_our_post = comment.body.startswith(MARKER) and is_ours(comment.author)
        if is_our_post and (uid := _signer(comment, fleet, trigger)):
            threads.append(Thread(uid, comment, []))
        elif threads and may_be_a_reply(comment):
            threads[-1].replies.append(comment)
    return next((thread for thread in threads if reply.id in (said.id for said in thread.replies)), None)


def _signer(comment: IssueComment, fleet: AppliedFleet, trigger: str) -> str | None:
    """The Gee's uid, if it has this Trigger. It may have been renamed since, or have other replicas."""
    if not (signed := _SIGNATURE.search(comment.body)):
        return None
    declared = re.sub(r"-\d+$", "", signed[1])
    keys = (Key("Gee", name) for name in (signed[1], declared, f"{declared}-1"))
    uid = next(filter(None, map(fleet.uids.get, keys)), None)
    return uid if uid and trigger in fleet.gees[fleet.keys[uid].name].spec.triggers else None


def next_turn(connection: Connection, trigger_uid: str, issue_key: str) -> str | None:
    """The key that counts one more reply, or None if there have been enough.

    They are counted here and not on the forge, where a person can delete their comments.
    """
    keys = [f"{issue_key} issue turn {number}" for number in range(MOST_REPLIES)]
    used = trigger_events.seen(connection, trigger_uid, keys)
    return next((key for key in keys if key not in used), None)
