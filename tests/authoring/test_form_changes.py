"""One person's changes to a form, carried over to what a colleague has made of the same Gee."""

import pytest

from reconciler.authoring.form_changes import Changes, Clash
from reconciler.authoring.form_edits import as_settings
from reconciler.authoring.form_fields import FIELDS, as_answers, default_values

BY_NAME = {field.name: field for field in FIELDS["Gee"]}
MODE, ITEMS = (f"guardrails.permissions.tools.{part}" for part in ("mode", "items"))
CRON, SECONDS = "autonomous.heartbeat_cron", "autonomous.heartbeat_interval_seconds"
SEEN = {
    "role": "Clerk",
    "mission": "One.\rTwo.",
    "teams": ("blue", "red"),
    "extends": ("a", "b"),
    "labels": {"env": "dev", "note": "this, and that"},
    MODE: "exclude",
    ITEMS: ("Bash", "two words"),
}


def values(changed):
    return default_values("Gee") | {BY_NAME[name]: value for name, value in (SEEN | changed).items()}


def carried(typed, theirs):
    seen = as_answers(values({}))
    return Changes(FIELDS["Gee"], seen, seen | typed).onto(values(theirs))


@pytest.mark.parametrize(
    ("typed", "theirs", "wanted"),
    [
        ({"role": "Teller"}, {"mission": "New.", MODE: "only", CRON: "0 8 * * *"}, {"role": "Teller"}),
        ({"role": "Teller"}, {"role": "Teller"}, {}),
        ({"role": " Clerk ", "teams": "red blue,", "mission": "One.\r\nTwo."}, {"mission": "New."}, {}),
        ({"teams": "red green"}, {"teams": ("blue", "pink")}, {"teams": ["green", "pink"]}),
        ({"extends": "b, a"}, {}, {"extends": ["b", "a"]}),
        ({ITEMS: "two words, Git"}, {}, {ITEMS: ["Git", "two words"]}),
        ({"labels": "env: prod, tier=1"}, {}, {"labels": {"env": "prod", "tier": "1"}}),
        (
            {"labels": "env=dev"},
            {"labels": {"env": "prod", "note": "this, and that", "new": "x"}},
            {"labels": {"env": "prod", "new": "x"}},
        ),
    ],
)
def test_only_what_the_person_changed_is_set(typed, theirs, wanted):
    assert {field.name: value for field, value in carried(typed, theirs).items()} == wanted


@pytest.mark.parametrize(
    ("typed", "theirs"),
    [
        ({"role": "Teller"}, {"role": "Auditor"}),
        ({"role": ""}, {"role": "Auditor"}),
        ({"extends": "a"}, {"extends": ("a", "b", "c")}),
        ({ITEMS: "Bash, Git"}, {MODE: "only"}),
        ({MODE: "only"}, {ITEMS: ("Git",)}),
        ({SECONDS: "60"}, {CRON: "0 8 * * *"}),
        ({"labels": "env=prod"}, {"labels": {"env": "test"}}),
    ],
)
def test_a_clash_is_told_once_and_the_next_form_undoes_nothing_else(typed, theirs):
    present = theirs | {"model": "opus", "teams": ("blue", "pink", "red")}
    with pytest.raises(Clash) as raised:
        carried(typed | {"teams": "red"}, present)
    clash = raised.value
    assert clash.by_field.keys() == theirs.keys() and clash.answers.items() >= typed.items()
    again = Changes(FIELDS["Gee"], clash.seen, clash.answers).onto(values(present))
    assert again[BY_NAME["teams"]] == ["pink", "red"] and BY_NAME["model"] not in again


def test_opening_a_permission_drops_the_list_that_was_left_in_the_form():
    settings = as_settings(carried({MODE: "all"}, {}), values({}))
    assert settings == {("guardrails", "permissions", "tools"): {"mode": "all"}}
