"""Resolution done slowly and plainly on the documents themselves, sharing no code with the product."""

from tests.support.fleets import COMPONENTS, RUNGS, TOOLS, UNLISTED, listed

RULES = ("never_do", "always_do", "protected_paths")
COST = "max_cost_usd_per_activation"
DEFAULTS = {
    COST: 5,
    "max_cost_usd_per_day": 20,
    "max_activations_per_hour": 12,
    "max_seconds_per_activation": 1800,
    "max_api_calls_per_activation": None,
}
NAMES = {"tools": (*TOOLS, *UNLISTED)} | dict.fromkeys(
    ("skills", "agents", "mcp_servers"), (*COMPONENTS, *UNLISTED)
)
FILTERS = {
    "skills": ("skills", "bundled"),
    "agents": ("agents", "available"),
    "mcp_servers": ("mcp", "enabled"),
}
SETTINGS = {
    "level": ("autonomous", "level"),
    "pr_workflow": ("autonomous", "pr_workflow"),
    "sandbox": ("runtime", "sandbox"),
    "memory_visibility": ("memory_visibility",),
}


def dig(node, *path):
    for step in path:
        node = (node or {}).get(step)
    return node


def allows(permission, name):
    permission = permission or {"mode": "all"}
    named = listed(name, permission.get("items", ()))
    by_mode = {"all": True, "none": False, "only": named, "exclude": not named}
    return by_mode[permission["mode"]] and not listed(name, permission.get("but", ()))


def lowest(values, key=None):
    return min((value for value in values if value is not None), key=key, default=None)


class Gee:
    def __init__(self, documents, document, name):
        self.documents, self.name = documents, name
        self.names, self.labels = {name, document["metadata"]["name"]}, document["metadata"].get("labels", {})
        self.layers = self.chain(document["spec"])
        self.teams = self.joined("Team", "teams")
        by_team = {n for n, spec in self.specs("Endeavor").items() if self.teams & set(spec.get("teams", ()))}
        self.endeavors = self.joined("Endeavor", "endeavors") | by_team
        self.team_specs = [self.specs("Team")[team] for team in self.teams]
        groups = self.team_specs + [self.specs("Endeavor")[endeavor] for endeavor in self.endeavors]
        self.scopes = [spec.get("guardrails", {}) for spec in groups]
        self.scopes += [
            spec for spec in self.specs("Guardrail").values() if self.selected(spec["applies_to"])
        ]

    def specs(self, kind):
        return {doc["metadata"]["name"]: doc["spec"] for doc in self.documents if doc["kind"] == kind}

    def chain(self, spec):
        parents = [self.specs("GeeTemplate")[name] for name in spec.get("extends", ())]
        return [layer for parent in parents for layer in self.chain(parent)] + [spec]

    def own(self, *path):
        return next((dig(spec, *path) for spec in self.layers[::-1] if dig(spec, *path) is not None), None)

    def everywhere(self, *path):
        return [self.own("guardrails", *path), *(dig(scope, *path) for scope in self.scopes)]

    def joined(self, kind, field):
        listing = {name for name, spec in self.specs(kind).items() if self.names & set(spec.get("gees", ()))}
        return listing | {name for spec in self.layers for name in spec.get(field, ())}

    def selected(self, selector):
        if selector == "all":
            return True
        mine = {"gees": self.names, "teams": self.teams, "endeavors": self.endeavors}
        wanted = selector.get("labels")
        return any(mine[field] & set(selector.get(field, ())) for field in mine) or bool(
            wanted and all(self.labels.get(key) == wanted[key] for key in wanted)
        )

    def limit(self, name):
        own, *others = self.everywhere("resource_limits", name)
        if name == COST:
            own = None
            for spec in self.layers:
                setting = dig(spec, "autonomous", "max_cost_per_activation_usd")
                pair = lowest([setting, dig(spec, "guardrails", "resource_limits", name)])
                own = own if pair is None else pair
        return lowest([DEFAULTS[name] if own is None else own, *others])

    def may(self, group, name):
        if group in FILTERS:
            only, disabled = self.own(*FILTERS[group]), self.own(FILTERS[group][0], "disabled") or ()
            if listed(name, disabled) or (only is not None and not listed(name, only)):
                return False
        return all(allows(permission, name) for permission in self.everywhere("permissions", group))

    def setting(self, name):
        own = self.own(*SETTINGS[name]) or RUNGS[name][0]
        return lowest([own, *self.everywhere("ceilings", name)], key=RUNGS[name].index)

    def summary(self, everyone):
        rule_holders = [spec.get("guardrails", {}) for spec in self.layers] + self.scopes
        credential_holders = [*self.specs("Fleet").values(), *self.team_specs, *self.layers]
        objectives = {name: spec for name, spec in self.specs("Objective").items() if "closed" not in spec}
        return {
            "teams": self.teams,
            "endeavors": self.endeavors,
            "siblings": {other.name for other in everyone if other is not self and other.teams & self.teams},
            "objectives": {
                name for name, spec in objectives.items() if self.selected(spec.get("assign", {}))
            },
            "repos": set(self.own("repos") or ()).union(*(spec.get("repos", ()) for spec in self.team_specs)),
            "credentials": {
                variable: value["secret"]
                for spec in credential_holders
                for variable, value in spec.get("credentials", {}).items()
            },
            "rules": {(rule, text) for spec in rule_holders for rule in RULES for text in spec.get(rule, ())},
            "limits": {name: self.limit(name) for name in DEFAULTS},
            "skills_a_day": lowest(self.everywhere("resource_limits", "skill_creation", "max_per_day")),
            "skill_approval": any(self.everywhere("resource_limits", "skill_creation", "require_approval")),
            "allowed": {(group, name) for group in NAMES for name in NAMES[group] if self.may(group, name)},
            "settings": {name: self.setting(name) for name in SETTINGS},
        }


def resolve(documents):
    gees = []
    for document in documents:
        if document["kind"] == "Gee":
            name, replicas = document["metadata"]["name"], document["spec"].get("replicas")
            names = [name] if replicas is None else [f"{name}-{n + 1}" for n in range(replicas)]
            gees += [Gee(documents, document, each) for each in names]
    return {gee.name: gee.summary(gees) for gee in gees}


def summary(explanation):
    """The same facts, from what `gee explain -o json` prints."""
    guardrails = explanation["guardrails"]
    permissions, limits = explanation["permissions"], guardrails["resource_limits"]
    return {
        **{key: set(explanation[key]) for key in ("teams", "endeavors", "siblings", "objectives", "repos")},
        "credentials": explanation["credentials"],
        "rules": {(rule, text) for rule in RULES for text in guardrails.get(rule, ())},
        "limits": {name: limits.get(name) for name in DEFAULTS},
        "skills_a_day": dig(limits, "skill_creation", "max_per_day"),
        "skill_approval": bool(dig(limits, "skill_creation", "require_approval")),
        "allowed": {(group, n) for group in NAMES for n in NAMES[group] if allows(permissions[group], n)},
        "settings": {name: dig(explanation, *path) for name, path in SETTINGS.items()},
    }
