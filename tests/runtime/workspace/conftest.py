import pytest

from tests.support.programs import require
from tests.support.workspace import Bench


@pytest.fixture
def bench(tmp_path):
    require("bwrap")
    return Bench(tmp_path)


@pytest.fixture
def hands(bench):
    with bench.open() as hands:
        yield hands


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One sandbox for a module's tests that cannot disturb each other."""
    require("bwrap")
    bench = Bench(tmp_path_factory.mktemp("shared"))
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("HOME", bench.environ["HOME"])
        with bench.open() as hands:
            environment.undo()
            yield hands
