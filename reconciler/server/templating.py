"""Jinja, set up so that whatever a template is given stays text."""

import re
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from reconciler.report.outcomes import FEWEST_DECIDED
from reconciler.report.plan import tally
from reconciler.report.status import span
from reconciler.report.transcript import diff_lines
from reconciler.report.wording import plain_reason
from reconciler.server.navigation import SECTIONS
from reconciler.server.wording import for_the_console, without_flags
from reconciler.text import count, dollars, listing, shorten, unhidden

_TONES = {
    "good": "done allowed approved answered used synced narrower merged accepted passed fixed better stable",
    "busy": "running due in_progress new review canary",
    "warn": "waiting pending limited stopped paused blocked held backoff overtaken high expired "
    "approval question unfinished rollout changed undone",
    "bad": "failed denied refused invalid error interrupted unreachable wider mixed critical silent "
    "daemon sync problem rejected regressed worse",
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words.split()}


def _shown(value: Any) -> Any:
    """Escaping stops markup. This stops text that hides or reorders itself."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\n".join(map(unhidden, value.split("\n")))
    return "" if value is None else value


def _moment(given: datetime | str) -> datetime:
    return datetime.fromisoformat(given) if isinstance(given, str) else given


@pass_context
def _local(context: Context, given: datetime | str, form: str = "%d %b %Y, %H:%M:%S %Z") -> str:
    return _moment(given).astimezone(ZoneInfo(context["zone"])).strftime(form)


def _relative(given: datetime | str) -> str:
    moment, now = _moment(given), datetime.now(UTC)
    return f"in {span(moment, now)}" if moment > now else f"{span(now, moment)} ago"


def _short_heading(diff: str) -> str:
    """The two paths without the Gee's own folder, which would fill a phone's screen."""
    lines = diff.split("\n", 2)
    if diff.startswith("--- "):
        lines[:2] = (re.sub(r"(?<=^.{4})/.*?/\.reconciler/work/\w+/", "…/", line) for line in lines[:2])
    return "\n".join(lines)


def _with_code(text: str) -> Markup:
    return for_the_console(_shown(text))


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_shown,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters |= {
    "money": dollars,
    "exactly": escape,  # For a field of a form, which is sent back as it is.
    "local": _local,
    "relative": _relative,
    "iso": lambda given: _moment(given).isoformat(),
    "tone": lambda word: _TONE_OF.get(word, "plain"),
    "number": "{:,}".format,
    "percent": "{:.0%}".format,
    "counted": count,
    "listing": listing,
    "shorten": shorten,
    "plain_reason": plain_reason,
    "short_heading": _short_heading,
    "diff_lines": diff_lines,
    "with_code": _with_code,
    "without_flags": without_flags,
    "tally": lambda counts: tally(counts, done=True),
}
templates.globals["span"] = span
templates.globals["fewest_decided"] = FEWEST_DECIDED
templates.globals["navigation"] = SECTIONS
templates.tests["web_address"] = lambda url: bool(re.match("https?://", url or ""))
