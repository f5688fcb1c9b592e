"""`diff --comment`: the pull request's one comment always speaks of its latest push."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reconciler.cli.output import note, warn
from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.forge.review import post_review
from reconciler.report.markdown import MARKER, not_reviewed


def post(pull_request: str, body: str) -> None:
    note(f"Posted {post_review(pull_request, body, marker=MARKER, checkout=Path.cwd())}")


@contextmanager
def posting_errors(pull_request: str) -> Iterator[None]:
    """Or else the verdict on an earlier push would stand for one that was never judged."""
    try:
        yield
    except Exception as error:
        causes = (
            error.diagnostics if isinstance(error, GeeError) else (Diagnostic("gee failed; see its log"),)
        )
        try:
            post(pull_request, not_reviewed(causes))
        except GeeError as refusal:
            warn(f"the comment was not updated: {refusal.message}", refusal.diagnostics[0].remedy)
        raise
