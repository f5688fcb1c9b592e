from reconciler.backoff import Backoff


def test_the_pause_doubles_up_to_the_longest():
    assert [Backoff(30, 200).after(failures) for failures in (1, 2, 3, 4, 10**6)] == [30, 60, 120, 200, 200]


def test_jitter_only_shortens_it():
    pauses = {Backoff(1, 8, jitter=0.25).after(9) for _ in range(50)}
    assert len(pauses) > 1 and 6 <= min(pauses) <= max(pauses) <= 8
