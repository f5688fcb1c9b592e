"""Which of GitHub's runs say that a check has passed."""

import pytest

from tests.support.github import REPO

COMMIT = "a" * 40


@pytest.mark.parametrize("forbidden", [set(), {"list_check_runs"}])
def test_a_name_has_not_passed_while_one_of_its_workflows_fails(github, forge, forbidden):
    github.forbidden = forbidden
    github.add_job(COMMIT, "tests", "failure", workflow="server")
    github.add_job(COMMIT, "tests", "success", workflow="client")
    github.add_job(COMMIT, "tests", "skipped", workflow="server")
    github.add_job(COMMIT, "lint", "success")
    assert forge.repository(REPO).passed_checks(COMMIT) == {"lint"}
