"""One edit has one pull request."""

from tests.support.homes import edit_json
from tests.support.project import gee


def test_an_edit_finds_its_pull_request_after_its_file_has_changed(project, followed):
    def proposed():
        edit_json(project.home / "modes/ann/mode.json", role="New")
        return project.gee("capture", "--pr", "-o", "json")

    followed.publish(ann := gee("ann", role="Old"), gee("bob"))
    first = proposed().expect().json["pull_request"]
    followed.repo.close(followed.only_pull()["number"])
    assert "which was closed" in proposed().expect(2).err
    followed.publish(ann, gee("bob", role="Second"))
    second = proposed().expect().json["pull_request"]
    followed.publish(ann, gee("bob", role="Third"))
    assert first != second == proposed().expect().json["pull_request"] == followed.only_pull()["html_url"]
