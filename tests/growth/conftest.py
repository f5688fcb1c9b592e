from tests.runtime.conftest import clock, database, database_url, model, sandbox, upstream  # noqa: F401
