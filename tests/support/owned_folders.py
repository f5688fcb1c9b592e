"""A fleet with a platform team and two Teams that own folders."""

from tests.support.project import gee, limits, resource, team

SHOP, LEDGER, VAULT = (f"https://example.com/acme/{name}" for name in ("shop", "ledger", "vault"))
PLATFORM = "manifests/platform/fleet.yaml"
TEAMS = "manifests/platform/teams.yaml"
FOLDER = "manifests/teams/shop"
EDIT = f"{FOLDER}/edit.yaml"


def shop_team(**changes):
    guardrails = limits(max_cost_usd_per_day=10) | {
        "permissions": {"tools": {"mode": "exclude", "items": ["Task"]}},
        "ceilings": {"pr_workflow": "draft"},
    }
    spec = {
        "owns": "../teams/shop/",
        "max_gees": 5,
        "shared_max_cost_usd_per_day": 30,
        "repos": [SHOP],
        "credentials": {"SHOP": {"secret": "shop-key"}},
        "guardrails": guardrails,
    }
    return team("shop", **{field: value for field, value in (spec | changes).items() if value is not None})


def declare_teams(project, **changes):
    pay = team("pay", owns="../teams/pay", shared_max_cost_usd_per_day=20, repos=[LEDGER])
    project.declare(shop_team(**changes), pay, team("ops", repos=[VAULT]), path=TEAMS)


def platform(*more, **fleet):
    return [
        resource("Fleet", "acme", **fleet),
        resource("Endeavor", "launch"),
        resource("GeeTemplate", "base", role="Clerk"),
        resource("GeeTemplate", "admin", teams=["ops"]),
        gee("root", teams=["ops"], metadata={"labels": {"job": "triage"}}),
        resource("Trigger", "alerts", event="webhook", assign={"labels": {"job": "triage"}}),
        resource("Objective", "audit", title="Audit", assign={"gees": ["root"]}),
        resource("Guardrail", "strict", applies_to={"gees": ["root"]}, **limits(max_cost_usd_per_day=1)),
        *more,
    ]


def declare_owned_fleet(project):
    project.declare(*platform(), path=PLATFORM)
    declare_teams(project)
    project.declare(gee("clerk"), path=f"{FOLDER}/clerk.yaml")
    project.declare(gee("teller"), resource("GeeTemplate", "till"), path="manifests/teams/pay/teller.yaml")
    project.write("manifests/platform/secret.md", "The platform's own words.")


def line_of(project, path, text):
    lines = (project.root / path).read_text().splitlines()
    return f"{path}:{next(number for number, line in enumerate(lines, 1) if text in line)}:"
