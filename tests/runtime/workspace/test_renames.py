"""A rename moves a Gee's output folder, while a call that names the old one waits for approval."""

import pytest

from tests.support.activations import output_folder, run, worker
from tests.support.model import call, say

pytestmark = pytest.mark.usefixtures("sandbox")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Bash", {"command": "printf done >report"}),
        ("Bash", {"command": "printf done >{output}/report"}),
        ("Write", {"file_path": "report", "content": "done"}),
        ("Write", {"file_path": "{output}/report", "content": "done"}),
    ],
)
def test_a_call_that_is_approved_after_a_rename_runs(project, model, tool, arguments):
    project.apply(worker(level="supervised"))
    arguments = {name: value.format(output=output_folder(project)) for name, value in arguments.items()}
    model.script(call(tool, **arguments), say("Done."))
    approval = run(project)["approval"]
    project.apply(worker("mender", level="supervised", metadata={"renamed_from": "fixer"}))
    project.gee("approve", approval).expect()
    report = output_folder(project, "mender") / "report"
    assert report.exists(), model.requests[-1].last_result
    assert report.read_text() == "done" and not output_folder(project).exists()
