import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, is_hypothesis_test, settings

from reconciler.sandbox.network.certificates import CertificateAuthority
from tests.support.project import Project

pytest_plugins = ["tests.support.speed", "tests.support.fixtures"]

# Programs that .ci/run installs.
os.environ["PATH"] += os.pathsep + str(Path(__file__).parent.parent / ".tools" / "bin")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Read before any test hides it: see support/programs.py.
os.environ["TESTS_NEED_EVERY_PROGRAM"] = os.environ.get("TESTS_NEED_EVERY_PROGRAM", os.environ.get("CI", ""))
HOST_SETTINGS = ("ANTHROPIC_", "GEE_", "GITHUB_", "GH_", "GIT_", "XDG_", "DBOS_")
HOST_SETTINGS += ("AWS_", "CLOUD_ML_", "CLOUDSDK_", "GEMINI_", "GOOGLE_", "OPENAI_", "OPENROUTER_")


SERVERS = {
    "model",
    "vendor",
    "llama",
    "mailbox",
    "twilio",
    "webhook",
    "sandbox",
    "bench",
    "shared",
    "gitea",
    "followed",
    "github",
    "postgres",
    "registry",
    "listener",
    "sites",
    "browser",
}


def pytest_collection_modifyitems(items):
    """`make test-quick` leaves out what is marked `slow`, here or by hand."""
    for item in items:
        on_postgres = hasattr(item, "callspec") and item.callspec.params.get("database_url") == "postgres"
        if on_postgres or SERVERS.intersection(item.fixturenames) or is_hypothesis_test(item.obj):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def unused_authority(tmp_path_factory):
    """No test talks to a public host, and each HTTP client would take 30 ms to read the system's roots."""
    file = tmp_path_factory.mktemp("roots") / "roots.pem"
    file.write_bytes(CertificateAuthority().certificate)
    return file


@pytest.fixture(autouse=True)
def scratch_environment(tmp_path_factory, monkeypatch, unused_authority):
    """No test sees the real home, real credentials, or the host's git settings."""
    for name in list(os.environ):
        if (
            name.startswith(HOST_SETTINGS)
            or name in ("CI", "NO_COLOR", "FORCE_COLOR")
            or name.lower().endswith("_proxy")
        ):
            monkeypatch.delenv(name)
    user_home = tmp_path_factory.mktemp("user")
    (user_home / ".gitconfig").write_text(
        "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n"
    )
    monkeypatch.setenv("HOME", str(user_home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("SSL_CERT_FILE", str(unused_authority))
    # Without credentials, the clouds' libraries would ask this machine's metadata address for some.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty fleet repository as the working directory, with a scratch home in GEE_HOME."""
    project = Project(tmp_path / "fleet", tmp_path / "home")
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("GEE_HOME", str(project.home))
    return project
