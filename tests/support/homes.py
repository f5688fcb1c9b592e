"""Editing and reading a home as a person or a Gee would."""

import json


def edit_json(path, change=None, /, **keys):
    value = json.loads(path.read_text())
    value.update(keys)
    if change:
        change(value)
    path.write_text(json.dumps(value))


def actions(plan):
    return {f"{change['kind']}/{change['name']}": change["action"] for change in plan["changes"]}


def change_of(plan, key):
    (found,) = (change for change in plan["changes"] if f"{change['kind']}/{change['name']}" == key)
    return found


def fields_of(plan, key):
    return {field["path"]: (field["before"], field["after"]) for field in change_of(plan, key)["fields"]}


def contents(home):
    """Every file outside gee's own folder."""
    files = (path for path in home.rglob("*") if path.is_file() and ".reconciler" not in path.parts)
    return {str(path.relative_to(home)): path.read_bytes() for path in files}


def kept_anywhere(home, data):
    return [path for path in home.rglob("*") if path.is_file() and path.read_bytes() == data]


def overwritten(home, revision, path):
    return home / ".reconciler" / "revisions" / str(revision) / "overwritten" / path
