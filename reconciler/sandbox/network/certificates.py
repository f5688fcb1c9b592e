"""The certificate authority with which the proxy reads requests that need a credential."""

import os
import re
import ssl
import tempfile
import threading
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from reconciler.diagnostics import GeeError
from reconciler.sandbox.view import USUAL_ROOTS

_PEM = serialization.Encoding.PEM
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.DOTALL)
_LIFE = timedelta(days=30)


def host_roots(environ: Mapping[str, str]) -> bytes:
    """The authorities that the host trusts. Only certificates are taken, since the sandbox gets a copy."""
    system = filter(os.path.isfile, (ssl.get_default_verify_paths().openssl_cafile, *USUAL_ROOTS))
    path = environ.get("SSL_CERT_FILE") or next(system, None)
    try:
        found = _CERTIFICATE.findall(Path(path).read_bytes()) if path else []
    except OSError as error:
        raise GeeError(f"cannot read {path}: {error.strerror}", "correct SSL_CERT_FILE") from None
    if not found:
        raise GeeError(
            "this host trusts no certificate authority", "install ca-certificates, or set SSL_CERT_FILE"
        )
    return b"".join(one + b"\n" for one in found)


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


class CertificateAuthority:
    """Its key is only ever in this process's memory."""

    def __init__(self) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _name(f"gee proxy {os.urandom(4).hex()}")
        self._contexts: dict[str, ssl.SSLContext] = {}
        self._issuing = threading.Lock()
        signs_certificates = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        own = self._draft(self._name, self._key).add_extension(x509.BasicConstraints(True, 0), critical=True)
        self.certificate = self._signed(own.add_extension(signs_certificates, critical=True))

    def _draft(self, subject: x509.Name, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
        now, public = datetime.now(UTC), key.public_key()
        return (
            x509.CertificateBuilder(
                self._name,
                subject,
                public,
                x509.random_serial_number(),
                now - timedelta(hours=1),
                now + _LIFE,
            )
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), False)
        )

    def _signed(self, draft: x509.CertificateBuilder) -> bytes:
        return draft.sign(self._key, hashes.SHA256()).public_bytes(_PEM)

    def server_context(self, host: str) -> ssl.SSLContext:
        with self._issuing:
            if host not in self._contexts:
                self._contexts[host] = self._issue(host)
            return self._contexts[host]

    def _issue(self, host: str) -> ssl.SSLContext:
        key = ec.generate_private_key(ec.SECP256R1())
        draft = (
            self._draft(_name(host[:64]), key)
            .add_extension(x509.SubjectAlternativeName([_alternative_name(host)]), critical=False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        )
        # `ssl` loads a key only from a file, so it is there for a moment, under a password that is not.
        password = os.urandom(16).hex().encode()
        locked = serialization.BestAvailableEncryption(password)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols(["http/1.1"])
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(
                self._signed(draft) + key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, locked)
            )
            context.load_cert_chain(file.name, password=password)
        return context
