import pytest

from tests.support.project import gee


class Origin:
    """The project's repository, as the remote that its home follows."""

    def __init__(self, project):
        self.project = project
        self.mission = project.home / "modes/analyst/mission.md"

    def push(self, mission, *others):
        self.project.declare(gee("analyst", mission=mission), *others)
        return self.project.commit()

    def sync(self, *flags, code=0):
        return self.project.gee("sync", ".", "--once", "-o", "json", *flags).expect(code).json

    def running(self):
        return self.mission.read_text().strip()


@pytest.fixture
def origin(project):
    return Origin(project)
