"""A message that reaches only some of its recipients."""

from tests.support.activations import talker


def test_a_broadcast_that_misses_an_inbox_exits_2_and_reaches_the_rest(project):
    project.apply(talker("first"), talker("second"))
    inbox = project.home / "modes" / "first" / "comms" / "inbox.jsonl"
    inbox.unlink(missing_ok=True)
    inbox.mkdir(parents=True)
    sent = project.gee("comms", "send", "The warehouse is down", "--type", "broadcast").expect(2)
    assert "a copy was not written" in sent.err and "first" in sent.err
    (received,) = project.gee("comms", "list", "second", "-o", "json").expect().json
    assert received["id"] == sent.out.strip()
