"""The HTML comment that starts each post of ours: which work made it, and whether a stranger had a say.

The host writes it, before the model's text, and only the start of a post is read. So a model can neither
shed it nor supply its own, and a stranger who copies one gains nothing.
"""

import re
from typing import NamedTuple

MARKER = "<!-- gee"
"""How each comment, review and issue of ours starts."""
# The last branch is a post from before markers told which kind of activation had made it.
_EXPOSED = re.compile(rf"\s*{MARKER}:(?:\w+ (?:\S+ )?exposed|post \w+) -->")


class PostMarker(NamedTuple):
    """For a comment, a review or an issue."""

    ids: tuple[str, ...]
    """It is written with the first, and an earlier try's post is known by any."""
    exposed: bool

    def __str__(self) -> str:
        return f"{MARKER}:post {self.ids[0]} {'exposed' if self.exposed else 'unexposed'} -->"

    def starts(self, body: str) -> bool:
        return body.startswith(tuple(f"{MARKER}:post {post_id} " for post_id in self.ids))


def reply_marker(work: str, *, exposed: bool) -> str:
    """For a Gee's comment on its own pull request."""
    return f"{MARKER}:update {work}{' exposed' if exposed else ''} -->"


def marked_pull_body(body: str, *, exposed: bool) -> str:
    return f"{MARKER}:pull exposed -->\n\n{body}" if exposed else body


def is_marked_exposed(body: str) -> bool:
    """Whether an exposed activation wrote it, or may have. It is then a stranger's, whoever posted it."""
    return bool(_EXPOSED.match(body))
