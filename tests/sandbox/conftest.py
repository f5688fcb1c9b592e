from contextlib import ExitStack

import pytest

from reconciler.sandbox.network.certificates import CertificateAuthority
from tests.support.sites import Site


@pytest.fixture
def sites(tmp_path, monkeypatch):
    """Makes a site that the host trusts, and opens it in GEE_PRIVATE_HOSTS."""
    authority, made = CertificateAuthority(), []
    (tmp_path / "roots.pem").write_bytes(authority.certificate)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "roots.pem"))
    with ExitStack() as running:

        def make(name="localhost", secure=True):
            made.append(
                running.enter_context(Site(tmp_path / f"site-{len(made)}", secure and authority, name))
            )
            monkeypatch.setenv("GEE_PRIVATE_HOSTS", ",".join(site.place for site in made))
            return made[-1]

        yield make
