import ast
import re

import pytest

from reconciler.diagnostics import GeeError
from reconciler.settings import VARIABLES, HostSettings, check_settings, console_link_base
from tests.support.project import REPOSITORY, gee


def test_only_the_settings_name_a_variable():
    """Declare it in `HostSettings`, and read it from there."""
    found = [
        f"{path.relative_to(REPOSITORY)}:{node.lineno}"
        for path in REPOSITORY.glob("reconciler/**/*.py")
        if path != REPOSITORY / "reconciler/settings.py" and "GEE_" in (source := path.read_text())
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and re.fullmatch(r"GEE_\w*", str(node.value))
    ]
    assert found == []


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [
        ("GEE_LEASE_SECONDS", " ", 45),
        ("GEE_LEASE_SECONDS", " 2\n", 2),
        ("GEE_LEASE_SECONDS", "3600", 3600),
        ("GEE_MIN_FREE_MB", "0", 0),
        ("GEE_MIN_FREE_MB", "", None),
        ("GEE_SANDBOX_ENV", "A, B C", ("A", "B", "C")),
        ("GEE_ALLOW_UNCONFINED", "0", False),
        ("GEE_PUBLIC_URL", "https://gee.example.com/ ", "https://gee.example.com"),
        ("GEE_OIDC_ISSUER", "https://id.example.com/", "https://id.example.com/"),
    ],
)
def test_a_value_is_read(name, given, value):
    assert VARIABLES[name].read({name: given}) == value


@pytest.mark.parametrize(
    ("name", "given"),
    [
        *(
            ("GEE_LEASE_SECONDS", given)
            for given in ("1", "3601", "-5", "4.5", "1_0", "٤٥", "9" * 5000, "{0}")
        ),
        ("GEE_ALLOW_UNCONFINED", "yes"),
        ("GEE_SANDBOX", "docker"),
        ("GEE_HOST_NAME", "a/b"),
        *(("GEE_TWILIO_URL", given) for given in ("example.com", "http://a:port", "http://[", "http://a\\b")),
        ("GEE_FORGE_URL", "https://me:hunter2@example.com"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_value_is_an_error_that_names_its_variable(name, given):
    with pytest.raises(GeeError, match=f"{name} is") as refused:
        VARIABLES[name].read({name: given})
    assert "hunter2" not in str(refused.value.diagnostics)
    assert HostSettings({name: given}).forge_poll_seconds == 60


def test_a_bad_address_of_the_console_only_loses_the_link():
    assert console_link_base({"GEE_PUBLIC_URL": "gee.example.com"}) == ""


def test_secrets_and_what_is_passed_to_gees_are_no_typos():
    assert not list(check_settings({"GEE_SECRET_DB": "x", "GEE_SANDBOX_ENV": "GEE_OWN", "GEE_OWN": "x"}))


def test_doctor_reports_what_stops_no_other_command(project, monkeypatch):
    monkeypatch.setenv("GEE_FORGE_POLL_SECONDS", "often")
    monkeypatch.setenv("GEE_PRIVATE_HOSTS", "a:b:c")
    monkeypatch.setenv("GEE_FORGE_TOKN", "hunter2")
    project.apply(gee("ann"))
    project.gee("status").expect(0)
    result = project.gee("doctor", "-o", "json")
    found = {finding["name"]: finding for finding in result.json}
    assert found["GEE_FORGE_POLL_SECONDS"]["status"] == found["GEE_PRIVATE_HOSTS"]["status"] == "error"
    assert found["GEE_FORGE_TOKN"]["status"] == "warning"
    assert "GEE_FORGE_TOKEN" in found["GEE_FORGE_TOKN"]["remedy"] and "hunter2" not in result.out
