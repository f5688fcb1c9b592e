"""OpenAPI is true: each route takes what its operation does, and answers as its schema says."""

import pytest
from jsonschema import Draft202012Validator

from reconciler.operations.home import Home
from reconciler.runtime.state import memories
from reconciler.server.api import ROUTES
from reconciler.server.context import API
from tests.server.conftest import two_teams
from tests.server.test_access import BODIES, filled
from tests.support.activations import run
from tests.support.console import serving
from tests.support.model import call
from tests.support.operations import OPERATIONS

# What these add depends on their kind.
OPEN = ("LogEntry", "Entry")
MORE_QUERIES = {
    "/can-i/{gee}": ["tool=Bash&call=ls", "host=example.com"],
    "/usage": ["by=day&month="],
    "/graph": ["gees=shown,hidden"],
    "/approvals": ["all=true"],
}
# The names that programs use, whatever the operations come to call them.
PARAMETERS = {
    "get /activations": "gee since status tail",
    "get /logs": "gee since tail activation follow",
    "get /usage": "gee by since until month output",
    "get /approvals": "all",
    "post /approvals/{id}/approve": "id all",
    "post /approvals/{id}/deny": "id reason",
    "post /approvals/{id}/answer": "id text",
    "post /run/{gee}": "gee message",
    "post /pause": "all team until",
    "post /pause/{gee}": "gee until",
    "post /resume": "all team",
    "post /objectives": "title description priority assign claim",
    "post /objectives/{id}": "id status priority assign",
    "post /objectives/{id}/log": "id note",
    "post /comms": "text to type",
    "get /memory": "gee tail held",
    "get /get/{kind}": "kind name selector",
    "get /can-i/{gee}": "gee tool call host repo at",
}


@pytest.fixture
def described(project):
    with serving(project) as served:
        return served.with_token().get(f"{API}/openapi.json").json()


def taken_by(described, method, path):
    route = described["paths"][API + path][method]
    names = {parameter["name"] for parameter in route.get("parameters", ())}
    if body := route.get("requestBody"):
        schema = body["content"]["application/json"]["schema"]
        model = schema.get("anyOf", [schema])[0]["$ref"].rpartition("/")[2]
        names |= described["components"]["schemas"][model]["properties"].keys()
    return names


def test_each_operation_with_a_role_has_routes_that_take_all_its_parameters(described):
    for name, operation in OPERATIONS.items():
        routes = [route for route in ROUTES if route.operation is operation]
        assert bool(routes) == (operation.role != "host"), name
        for parameter in operation.parameters if routes else ():
            assert any(
                route.names.get(parameter, parameter) in taken_by(described, route.method.lower(), route.path)
                for route in routes
            ), (name, parameter)
    for route, names in PARAMETERS.items():
        assert taken_by(described, *route.split()) == set(names.split()), route


def test_every_route_answers_as_its_schema_says(project, model, lived_in, described):
    components = described["components"]
    for name, schema in components["schemas"].items():  # So that a field that is not described fails too.
        schema.setdefault("additionalProperties", name in OPEN)
    unanswered = {(method, path) for path, methods in described["paths"].items() for method in methods}

    def check(method, path, answer, status=None):
        responses = described["paths"][path][method]["responses"]
        assert answer.status_code == status if status else answer.is_success, (path, answer.text)
        schema = responses["default" if status else str(answer.status_code)]["content"]["application/json"][
            "schema"
        ]
        assert schema and answer.json(), path
        Draft202012Validator(schema | {"components": components}).validate(answer.json())
        unanswered.discard((method, path))

    project.apply(*two_teams(mine={"instructions": "Try harder.", "rollout": {}}))
    with serving(project, GEE_SECRET_ALERTS="hook-secret") as served:
        client = served.with_token()
        sender = served.client(headers={"authorization": "Bearer hook-secret", "idempotency-key": "k"})
        for _ in range(2):
            check("post", "/hooks/{name}", sender.post("/hooks/alerts", content="Disk full"))
        check("get", "/healthz", client.get("/healthz"))
        for route in (route for route in ROUTES if route.method == "GET"):
            path = API + route.path
            check("get", path, client.get(address := filled(path, lived_in, "shown")))
            for query in MORE_QUERIES.get(route.path, ()):
                check("get", path, client.get(f"{address.partition('?')[0]}?{query}"))
        check("get", f"{API}/get/{{kind}}", client.get(f"{API}/get/all"))
        check("get", f"{API}/status", client.get(f"{API}/status?gee=nobody"), 404)

        def post(path, name="shown", query="", **values):
            address = filled(API + path, {name: lived_in[name] | values}, name) + query
            check("post", API + path, client.post(address, json=BODIES.get(API + path)))

        (need,) = (need for need in client.get(f"{API}/attention").json() if need["kind"] == "daemon")
        path = f"{API}/attention/{{id}}/acknowledge"
        check("post", path, client.post(path.format(id=need["id"])))
        post("/approvals/{id}/approve")
        post("/approvals/{id}/deny", "hidden")
        for path in ("/cancel/{gee}", "/run/{gee}", "/cancel/{gee}", "/pause/{gee}", "/resume/{gee}"):
            post(path)
        for path in ("/objectives", "/objectives/{id}", "/objectives/{id}/log", "/comms", "/memory"):
            post(path)
        for path in ("/pause", "/resume"):
            post(path, query="?all=true")
        post("/activations/{id}/rate")
        post("/rollouts/{gee}/undo")
        post("/rollouts/{gee}/promote")
        post("/memory/{memory}/forget")
        held = hold_a_memory(lived_in["shown"]["id"])
        post("/memory/{memory}/keep", memory=held)
        post("/activations/{id}/forget")
        project.apply(*two_teams(mine={"may_ask": True}))
        model.script(call("AskUserQuestion", question="Go on?"))
        post("/approvals/{id}/answer", approval=run(project, "-m", "Ask", name="shown")["approval"])
    assert not unanswered


def hold_a_memory(activation):
    with Home() as home, home.writer().database.write() as connection:
        uid, now = home.fleet().gee("shown").uid, home.writer().clock.now()
        return memories.add(
            connection, memories.MemoryRow(uid, now, "note", "Held", activation_id=activation, held=True)
        )
