from reconciler.cli import options
from reconciler.cli.output import show_json, show_lines

PANEL = options.INSPECT
SUMMARY = "Show a Gee's settings, and where each comes from"


def command(
    name: options.GeeName,
    files: options.FilesInstead = None,
    overlays: options.Overlays = None,
    at: options.At = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Show each effective value of a Gee, and the scope, file and line that set it.

    Examples:

    \b
      gee explain analyst
      gee explain analyst --at 7d
      gee explain worker-1 -f manifests/ -o json
    """
    from reconciler.cli.fleet import fleet_to_read
    from reconciler.operations.questions import Explanation
    from reconciler.report.explanation import explanation_lines

    explained = Explanation.of(fleet_to_read(home, files, overlays, at), name)
    if output is options.Format.json:
        show_json(explained.as_json())
    else:
        show_lines(explanation_lines(explained.fleet, explained.gee))
