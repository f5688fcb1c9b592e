import pytest

from reconciler.resolve.authority.compare import compare
from tests.support.fleets import resolved


@pytest.fixture(scope="session")
def judge():
    """Two lists of documents, compared: each Gee's entry by name."""

    def judge(before, after):
        new = resolved(after)
        return {one.gee: one for one in compare(resolved(before), new, moved=new.renames).gees}

    return judge
