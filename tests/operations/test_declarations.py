"""Each operation says who may call it, and the commands, the Python API and the routes all keep to it."""

import ast
import inspect
import pkgutil
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import get_args

import pytest
from fastapi import APIRouter

import reconciler
from reconciler import api
from reconciler.actor import Actor, Claims
from reconciler.diagnostics import Forbidden
from reconciler.operations.backups import backup
from reconciler.operations.declaration import Operation, host_operation, operation
from reconciler.operations.home import Home
from reconciler.resources.specs import Role
from reconciler.server.routing import Route
from tests.support.activations import fleet, talker
from tests.support.operations import DECLARED, OPERATIONS

SOURCE = Path(reconciler.__file__).parent
ROLES = get_args(Role)


def attempt(declared, user):
    """With arguments that no body could use, so the refusal must come before it."""
    required = [name for name, given in declared.parameters.items() if given.default is given.empty]
    with Home() as home, pytest.raises(Forbidden, match=f"{user} (does not have the role|may not do this)"):
        declared(home, Actor(user, claims=Claims(user)), **dict.fromkeys(required, object()))


def test_every_operation_refuses_an_actor_with_no_role(project):
    project.apply(talker(), fleet(access=[{"role": role, "users": ["colleague"]} for role in ROLES]))
    assert {"reconcile.policy.clear_policy", "backups.backup", "daemon.tick.run_due"} <= OPERATIONS.keys()
    for declared in OPERATIONS.values():
        attempt(declared, "stranger")


def test_a_role_allows_no_operation_of_another_role_or_of_the_host(project):
    project.apply(talker(), fleet(access=[{"role": role, "users": [role]} for role in ROLES]))
    for declared in OPERATIONS.values():
        for role in ROLES:
            if declared.role not in (role, "viewer"):
                attempt(declared, role)


def test_whatever_takes_an_actor_is_an_operation():
    undeclared = {
        name
        for name, function in DECLARED.items()
        if inspect.isfunction(function)
        and not name.startswith("access.")
        and list(inspect.signature(function).parameters)[:2] == ["home", "actor"]
    }
    assert not undeclared


def test_an_operation_must_declare_who_may_call_it_and_its_result():
    def typed(scope) -> None: ...

    for declare in (
        lambda: operation(typed),
        lambda: operation("admin"),
        lambda: Operation(None, typed),
        lambda: host_operation(lambda home, actor: None),
        lambda: Route("POST", "/backup", backup).add_to(APIRouter()),
    ):
        with pytest.raises(TypeError):
            declare()


# These take a fleet, which may be manifests, so the command and the function ask the same result of it.
OF_A_FLEET = {
    "questions.explain": "questions.Explanation.of",
    "questions.can_i": "questions.AccessAnswer.of",
    "questions.who_can": "questions.ToolHolders.of",
    "inspection.graph": "inspection.Graph.of",
    "listing.get": "listing.ResourceQuery.parse",
}
ONLY_ROUTES = {"runs.request_run", "status.list_daemons", "approvals.get"}
NO_COMMAND = {
    *ONLY_ROUTES,
    "audit.logs",  # The command streams it, through `log_pages`.
    "status.fleet_status",  # Likewise, through `watch_status`.
}
NO_FUNCTION = {
    *ONLY_ROUTES,
    "objectives.get",
    "reconcile.saved_plans.apply_saved",
    # These serve a terminal.
    "audit.log_pages",
    "status.watch_status",
    "sessions.prepare_chat",
    "sessions.ledger_file",
}
NOT_IN_FUNCTION = {"daemon.tick.run_due": {"shutdown"}, "impact.replay.impact": {"before"}}


def imported_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("reconciler"):
            yield from ((alias.asname or alias.name, f"{node.module}.{alias.name}") for alias in node.names)


def calls_in(file):
    """Each call of something imported from gee: its caller, what it calls, and its arguments."""
    module = ast.parse(file.read_text())
    for function in (node for node in module.body if isinstance(node, ast.FunctionDef | ast.ClassDef)):
        known = dict(imported_names(module)) | dict(imported_names(function))
        for call in (node for node in ast.walk(function) if isinstance(node, ast.Call)):
            target, arguments = call.func, call.args
            if ast.unparse(target) == "_call":  # `_call(operation, home, ...)` is as long as a direct call.
                target = arguments[0]
            first, *rest = ast.unparse(target).split(".")
            if first in known and all(part.isidentifier() for part in rest) and rest[-1:] != ["as_json"]:
                called = pkgutil.resolve_name(".".join([known[first], *rest]))
                yield function.name, called, arguments, {word.arg: word.value for word in call.keywords}


def targets():
    """For each operation: what to call, its parameters, and how many arguments come before them."""
    for name, declared in OPERATIONS.items():
        if name in OF_A_FLEET:
            module, _, method = OF_A_FLEET[name].partition(".")
            target = pkgutil.resolve_name(f"reconciler.operations.{module}:{method}")
            parameters = list(inspect.signature(target).parameters)
            assert {*declared.parameters} - {"at"} == {*parameters} - {"fleet", "at"}
            yield name, target, parameters, 0
        else:
            yield name, declared, list(declared.parameters), 2


def shortfalls(files):
    """For each operation, None if it is never called, or else the parameters that no caller can choose."""
    calls = defaultdict(list)
    for file in files:
        for _, called, arguments, keywords in calls_in(file):
            calls[called].append((arguments, keywords))
    found = {}
    for name, target, parameters, before in targets():
        missing = set(parameters)
        for arguments, keywords in calls[target]:
            given = dict(zip(parameters, arguments[before:], strict=False)) | keywords
            missing -= {key for key, value in given.items() if not isinstance(value, ast.Constant)}
        if missing or not calls[target]:
            found[name] = missing if calls[target] else None
    return found


def test_the_commands_take_every_parameter_of_every_operation():
    assert shortfalls((SOURCE / "cli").rglob("*.py")) == dict.fromkeys(NO_COMMAND)


def test_the_python_api_takes_every_parameter_of_every_operation():
    assert shortfalls([SOURCE / "api.py"]) == dict.fromkeys(NO_FUNCTION) | NOT_IN_FUNCTION


def test_the_python_api_has_the_defaults_of_the_operations():
    compared = 0
    for caller, called, _, _ in calls_in(SOURCE / "api.py"):
        own = inspect.signature(getattr(api, caller)).parameters
        for name, parameter in called.parameters.items() if isinstance(called, Operation) else ():
            if name in own and parameter.default is not parameter.empty:
                assert own[name].default == parameter.default, (caller, name)
                compared += 1
    assert compared > 50


def test_a_stream_takes_the_parameters_of_the_operation_that_it_follows():
    for stream, single in (("audit.log_pages", "audit.logs"), ("status.watch_status", "status.fleet_status")):
        assert OPERATIONS[single].parameters.items() <= OPERATIONS[stream].parameters.items()


def test_every_result_of_the_python_api_is_among_its_views():
    named = {node.attr for node in ast.walk(ast.parse(inspect.getsource(api))) if is_a_view(node)}
    assert len(named) > 30 and named <= set(api.views.__all__)


def is_a_view(node):
    return isinstance(node, ast.Attribute) and ast.unparse(node.value) == "views"


@pytest.mark.parametrize(
    ("command", "function", "own"),
    [
        ("apply", api.apply, "files overlays on_drift plan quiet verbose"),
        (
            "diff",
            api.plan,
            "files overlays save_plan base head comment accept impact policy verbose "
            "fail_on_widening allow_widening",
        ),
        ("rollback", api.rollback, ""),
        ("delete", api.delete, ""),
        ("purge", api.purge, "yes"),
        ("sync", api.sync, "interval once"),
    ],
)
def test_flags_that_reach_an_operation_in_a_bundle_are_in_the_python_api(command, function, own):
    """`Request`, `Terms` and `Target` hide them from the tests above. `own` are those with no parameter."""
    flags = inspect.signature(import_module(f"reconciler.cli.commands.{command}").command).parameters
    assert {*flags} - {*inspect.signature(function).parameters} == {"output", *own.split()}
