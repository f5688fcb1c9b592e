"""`--signers` binds from when it is given, even if no round has passed with it."""

from tests.operations.sync.test_signers import keys  # noqa: F401


def test_a_restart_after_a_refusal_still_wants_a_signature(origin, keys):  # noqa: F811
    origin.push("First")
    origin.sync()
    origin.push("Unsigned")
    origin.sync("--signers", str(keys / "signers"), code=3)
    assert (origin.sync(code=3)["state"], origin.running()) == ("refused", "First")
