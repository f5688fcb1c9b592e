from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import (
    note,
    progress,
    show_diagnostics,
    show_json,
    show_lines,
    show_verbatim,
    show_warnings,
    warn,
)
from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.operations.home import Home

if TYPE_CHECKING:
    from reconciler.operations.impact.result import Impact
    from reconciler.operations.review.branches import Review
    from reconciler.plan.model import Plan
    from reconciler.resolve.fleet import ResolvedFleet
    from reconciler.resolve.policy import Policy
    from reconciler.resolve.view import FleetView

Manifests = tuple[Sequence[str], Sequence[str]]
"""Paths and overlays."""

PANEL = options.RECONCILE
SUMMARY = "Show what would change, and who gains authority"


class Report(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


class Accept(StrEnum):
    now = "now"
    earlier = "earlier"


def command(
    files: options.Files = None,
    overlays: options.Overlays = None,
    no_overlay: options.NoOverlay = False,
    home: options.Home = None,
    prune: options.Prune = False,
    allow_mass_prune: options.AllowMassPrune = False,
    adopt: options.Adopt = False,
    save_plan: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the plan, for `gee apply --plan`.")
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="Compare with this commit's manifests, not with a home.")
    ] = None,
    head: Annotated[
        str | None, typer.Option(metavar="REF", help="Review this commit merged into --base, from git alone.")
    ] = None,
    comment: Annotated[
        str | None,
        typer.Option(metavar="PR", help="Post the review on this pull request: 12, OWNER/NAME#12 or a URL."),
    ] = None,
    accept: Annotated[
        Accept | None,
        typer.Option(
            help="With --comment: accept this commit's widening now, or keep an earlier acceptance of it."
        ),
    ] = None,
    impact: options.Impact = None,
    policy: options.PolicyFile = None,
    fail_on_widening: options.FailOnWidening = False,
    allow_widening: options.AllowWidening = None,
    strict: options.Strict = False,
    verbose: options.Verbose = False,
    output: Annotated[Report, typer.Option("--output", "-o", help="How to print the plan.")] = Report.text,
) -> None:
    """Show what an apply would change, and who would gain authority.

    Exits 0 if nothing differs, and 1 if something does. Examples:

    \b
      gee diff                             against the home, drift included
      gee diff --prune --save-plan p.plan  to apply later, unchanged
      gee diff --impact 7d                 with what it would have done last week
      gee diff --base main                 against a branch, with no home
      gee diff --base main --head topic -o markdown
    """
    from reconciler.plan.planner import Consent

    _check_flags(base=base, head=head, comment=comment, save_plan=save_plan)
    if accept and comment is None:
        raise GeeError("--accept needs --comment", "the acceptance is kept in the review comment")
    if policy is not None and base is None:
        raise GeeError("--policy needs --base", "against a home, the policy that is pinned there holds")
    manifests = files or (), overlays or ()
    consent, graph = Consent(adopt, allow_mass_prune), None
    in_markdown = comment is not None or output == Report.markdown
    with ExitStack() as stack:
        if comment is not None:
            stack.enter_context(_posting_errors(comment, manifests))
        stack.enter_context(progress("Planning"))
        opened = stack.enter_context(Home(home)) if base is None or impact is not None else None
        if base is None:
            assert opened
            from reconciler.operations.reconcile.planning import diff, read_request

            request = read_request(
                opened, files, overlays, prune=prune, strict=strict, consent=consent, no_overlay=no_overlay
            )
            proposal = diff(opened, Actor.local(), request)
            plan, warnings, unfinished = proposal.plan, proposal.warnings, proposal.unfinished
            replayed = _replayed(opened, impact, proposal.fleet)
        else:
            from reconciler.operations.review.branches import review
            from reconciler.report.graph import changed_part

            reviewed = review(
                files or (),
                overlays or (),
                base=base,
                head=head,
                strict=strict,
                consent=consent,
                policy=_policy(policy, opened),
            )
            plan, warnings, unfinished = reviewed.plan, reviewed.warnings, False
            applied = opened.fleet().stored if opened else None
            replayed = _replayed(opened, impact, reviewed.after, reviewed.before or applied)
            if in_markdown:
                graph = changed_part(reviewed.before, reviewed.after, plan)
    show_warnings(warnings)
    body = ""
    if in_markdown:
        from reconciler.report.markdown import Environment, markdown

        body = markdown(
            plan, graph=graph, warnings=warnings, environment=Environment(*manifests), impact=replayed
        )
    _show(plan, replayed, output, body, verbose)
    accepted = comment is not None and _post_review(comment, manifests, body, reviewed, accept)
    if fail_on_widening and not accepted:
        from reconciler.operations.reconcile.apply import check_widening

        check_widening(plan, allow_widening or ())
    if save_plan:
        from reconciler.operations.reconcile import saved_plans
        from reconciler.operations.reconcile.apply import checkout_of

        saved_plans.save_plan(save_plan, request, proposal, checkout_of(files, overlays))
        note(f"Saved. To carry it out: gee apply --plan {save_plan}")
    raise typer.Exit(1 if plan.changes or plan.authority.fleet_wide or unfinished else 0)


def _check_flags(base: str | None, head: str | None, comment: str | None, save_plan: Path | None) -> None:
    if head is not None and base is None:
        raise GeeError("--head needs --base", "name the branch that it would be merged into")
    if comment is not None and head is None:
        raise GeeError(
            "--comment needs --head", "a posted review is read from git alone, never from a work tree"
        )
    if save_plan and base is not None:
        raise GeeError("--save-plan needs a home, and --base uses none", "drop one of them")


def _policy(file: str | None, home: Home | None) -> "Policy":
    from reconciler.home.policy import pinned_policy
    from reconciler.resolve.policy import read_policy

    return read_policy(file) if file is not None else pinned_policy(home.path) if home else {}


def _replayed(
    home: Home | None, period: str | None, after: "ResolvedFleet", before: "FleetView | None" = None
) -> "Impact | None":
    if home is None or period is None:
        return None
    from reconciler.operations.impact.replay import impact

    return impact(home, Actor.local(), period, after, before)


def _show(plan: "Plan", impact: "Impact | None", output: Report, markdown: str, verbose: bool) -> None:
    if output == Report.json:
        show_json(plan.as_json() | (impact.as_json() if impact else {}))
    elif output == Report.markdown:
        show_verbatim(markdown)
    else:
        from reconciler.report.impact import impact_lines
        from reconciler.report.plan import plan_lines, summary_lines

        replayed = impact_lines(impact, verbose=verbose) if impact else []
        show_lines([*plan_lines(plan, verbose=verbose, behaviour=True), *replayed, *summary_lines(plan)])
    show_diagnostics(
        blocker._replace(message=f"an apply would refuse: {blocker.message}", severity="warning")
        for blocker in plan.blockers
    )


def _post_review(
    pull_request: str, manifests: Manifests, body: str, reviewed: "Review", accept: Accept | None
) -> bool:
    """Returns whether its widening is accepted."""
    from reconciler.operations.review.comment import post
    from reconciler.report.markdown import Environment

    posted = post(
        pull_request, Environment(*manifests).marker(), body, reviewed, accept.value if accept else None
    )
    note(f"Posted {posted.url}")
    if posted.accepted:
        note("The widening is accepted for this commit.")
    return posted.accepted


@contextmanager
def _posting_errors(pull_request: str, manifests: Manifests) -> Iterator[None]:
    """Or else the verdict on an earlier push would stand for one that was never judged."""
    from reconciler.operations.review.comment import replace_comment
    from reconciler.report.markdown import Environment, not_reviewed

    try:
        yield
    except Exception as error:
        causes = (
            error.diagnostics if isinstance(error, GeeError) else (Diagnostic("gee failed; see its log"),)
        )
        try:
            environment = Environment(*manifests)
            url = replace_comment(pull_request, environment.marker(), not_reviewed(causes, environment))
            note(f"Posted {url}")
        except GeeError as refusal:
            warn(f"the comment was not updated: {refusal.message}", refusal.diagnostics[0].remedy)
        raise
