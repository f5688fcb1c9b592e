"""What `gee validate` reports, in a form that is short to assert on."""

from textwrap import dedent, indent


def manifest(spec="", kind="Gee", name="analyst"):
    """A YAML document whose spec starts on line 5, column 3."""
    head = f"apiVersion: gee/v1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec:\n"
    return head + indent(dedent(spec).strip("\n"), "  ") + "\n"


def findings(project, *documents, flags=(), severity="error"):
    """Each error, or each warning, as `file:line:column: message | remedy`."""
    if documents:
        project.declare(*documents)
    result = project.gee("validate", "-o", "json", *flags).expect(2 if severity == "error" else 0)
    found = [one for one in result.json["diagnostics"] if one["severity"] == severity]
    assert all(one["remedy"] for one in found), found
    return [
        f"{one['file']}:{one['line']}:{one['column']}: {one['message']} | {one['remedy']}" for one in found
    ]


def warnings(project, *documents, flags=()):
    return findings(project, *documents, flags=flags, severity="warning")


def the_error(project, *documents, flags=()):
    found = findings(project, *documents, flags=flags)
    assert len(found) == 1, found
    return found[0]


def _read(project, documents, *arguments):
    if documents:
        project.declare(*documents)
    return project.gee(*arguments, "-f", "manifests", "-o", "json").expect(0).json


def explained(project, *documents, name="analyst", flags=()):
    return _read(project, documents, "explain", name, *flags)


def declared_spec(project, *documents, kind="gee", flags=()):
    """The spec of the only resource of a kind, as it was read."""
    (entry,) = _read(project, documents, "get", kind, *flags)
    return entry["spec"]
