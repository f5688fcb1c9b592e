"""No route drops a parameter or a field in silence."""

from reconciler.server.app import create_app
from tests.server.test_access import BODIES, filled, routes
from tests.support.activations import run, trail
from tests.support.model import call

# The provider, a health probe and a cache add parameters of their own to these.
FREE = ("/login", "/logout", "/healthz", "/static/", "/api/v1/openapi.json")


def test_every_route_refuses_what_it_does_not_take(project, served, lived_in):
    client, before = served.with_token(), trail(project)
    checked = [route for route in routes(create_app(served.console)) if not route[1].startswith(FREE)]
    for method, path in checked:
        address, body = filled(path, lived_in, "shown").partition("?")[0], BODIES.get(path)
        answer = client.request(method, address, params={"dry_run": "true"}, json=body)
        assert answer.status_code == 400 and "dry_run" in answer.text, (method, path)
        if not path.startswith("/hooks/"):
            for extra in ({"json": {**(body or {}), "dry_run": True}}, {"data": {"dry_run": "true"}}):
                assert client.request(method, address, **extra).status_code == 400, (method, path, extra)
    assert len(checked) > 60 and trail(project) == before

    deny = f"/api/v1/approvals/{lived_in['shown']['approval']}/deny"
    assert "goes in the body" in client.post(f"{deny}?reason=No").json()["error"]["remedy"]
    for query, said in (("gees=shown", "did you mean 'gee'"), ("gee=", "empty"), ("gee=a&gee=b", "2 times")):
        answer = client.get(f"/api/v1/activations?{query}")
        assert answer.status_code == 400 and said in answer.text
    assert client.get("/api/v1/usage?month=").status_code == 200


def test_rest_false_does_not_approve_the_rest(project, model, served, lived_in):
    approve = f"/approvals/{lived_in['shown']['approval']}/approve"
    assert served.with_token().post(approve, data={"rest": "false"}).status_code == 303
    model.script(call("Remember", text="Another"))
    assert run(project, name="shown")["status"] == "waiting"
