from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import progress
from reconciler.diagnostics import GeeError
from reconciler.operations.home import Home

PANEL = options.AUTHOR
SUMMARY = "Copy hand edits in the home into the manifests"


def command(
    name: options.OneGee = None,
    pr: options.PullRequest = False,
    dry_run: options.DryRun = False,
    files: options.Files = None,
    overlays: options.Overlays = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Copy hand edits in the home into the manifests, so that no apply undoes them.

    It names each edit that it cannot place, and then exits 2. Examples:

    \b
      gee capture
      gee capture analyst --pr
    """
    from reconciler.authoring.capture import capture
    from reconciler.authoring.proposals import Destination
    from reconciler.cli.edits import report_edit

    if dry_run and pr:
        raise GeeError("--dry-run and --pr exclude each other", "drop one of them")
    destination = Destination("pr" if pr else "show" if dry_run else "write", files or (), overlays or ())
    with Home(home) as opened, progress("Planning"):
        proposed = capture(opened, Actor.local(), name, destination)
    if_none = "Nothing was captured." if proposed.findings else "There is no drift to capture."
    report_edit(proposed, output, if_none=if_none, if_shown="Dry run: nothing was written.")
