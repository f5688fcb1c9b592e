from reconciler.daemon import dispatch
from tests.support.activations import trail
from tests.support.daemons import beating, tick
from tests.support.model import say


def test_a_rename_during_a_look_raises_no_alarm(project, model, monkeypatch):
    project.apply(beating("ann"))
    real = dispatch.obstacle_here

    def just_after_a_rename(*arguments):
        monkeypatch.setattr(dispatch, "obstacle_here", real)
        project.declare(beating("anna", metadata={"renamed_from": "ann"}))
        project.process("apply").expect()
        return real(*arguments)

    monkeypatch.setattr(dispatch, "obstacle_here", just_after_a_rename)
    model.script(then=say("Done."))
    assert tick(project) == {"anna": "heartbeat"}
    assert trail(project, "held") == []
