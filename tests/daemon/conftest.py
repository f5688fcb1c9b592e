from tests.runtime.conftest import clock, database_url, model, sandbox, webhook  # noqa: F401
