from reconciler.cli import options
from reconciler.cli.output import show_json

PANEL = options.AUTHOR
SUMMARY = "Print the JSON Schema of manifests"


def command(output: options.Output = options.Format.json) -> None:
    """Print the JSON Schema of manifests, for editors and other tools.

    It is JSON whatever -o says. Example:

    \b
      gee schema > schemas/gee.schema.json
    """
    from reconciler.resources.schema import manifest_schema

    show_json(manifest_schema())
