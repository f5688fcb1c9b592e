import pytest

from tests.support.postgres import shared_postgres


@pytest.fixture
def postgres(monkeypatch):
    server = shared_postgres()
    monkeypatch.setenv("GEE_DATABASE_URL", server.database())
    return server
