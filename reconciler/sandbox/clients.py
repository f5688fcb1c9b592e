"""Settings with which the programs in a sandbox find the proxy and trust it. Not all read HTTP_PROXY."""

import os
import shlex
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from reconciler.safe_files import write_file
from reconciler.sandbox.base import OwnPrograms

if TYPE_CHECKING:
    from reconciler.sandbox.network.proxy import Proxy

TRUST_VARIABLES = (
    *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "GIT_SSL_CAINFO"),
    *("NODE_EXTRA_CA_CERTS", "npm_config_cafile", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE"),
)
# A server that listens on every address prints one of the last two as its own.
_OWN_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0", "::")
_BUNDLE, _JAVA_STORE = "authorities.pem", "authorities.p12"
_SSH_KEYS = ("id_ed25519", "id_ecdsa", "id_rsa")
_SSH_WRAPPER = """#!/bin/sh
case " $* " in *" -F"*) exec {with_own_config} "$@" ;; esac
exec {usual} "$@"
"""


def with_java_properties(env: Mapping[str, str], properties: Mapping[str, object]) -> dict[str, str]:
    """Every JVM reads this variable. The Gee's own options come last, and so win."""
    options = [shlex.quote(f"-D{name}={value}") for name, value in properties.items()]
    return {**env, "JAVA_TOOL_OPTIONS": " ".join([*options, env.get("JAVA_TOOL_OPTIONS", "")]).strip()}


def pointed_at_proxy(env: Mapping[str, str], port: int, login: str) -> dict[str, str]:
    """`login` is NAME:PASSWORD, or empty."""
    url = f"http://{login}@127.0.0.1:{port}" if login else f"http://127.0.0.1:{port}"
    variables = {**env, "NODE_USE_ENV_PROXY": "1"}
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
        variables[name] = variables[name.lower()] = url
    # Given any list at all, Java adds every name of the loopback to it.
    all_own = env["NO_PROXY"] == ",".join(_OWN_LOOPBACK)
    properties: dict[str, object] = {
        "http.nonProxyHosts": "localhost|127.*|[::1]|0.0.0.0" if all_own else "",
        "aether.connector.http.useSystemProperties": "true",  # Maven 3.9
        "aether.transport.apache.useSystemProperties": "true",  # Maven 4
    }
    user, _, password = login.partition(":")
    for scheme in ("http", "https"):
        properties |= {f"{scheme}.proxyHost": "127.0.0.1", f"{scheme}.proxyPort": port}
        if login:
            properties |= {f"{scheme}.proxyUser": user, f"{scheme}.proxyPassword": password}
    return with_java_properties(variables, properties)


def bypass_variables(proxy: "Proxy") -> dict[str, str]:
    """The Gee's own servers are reached directly, unless GEE_PRIVATE_HOSTS gives their name to the host's."""
    opened = {"localhost" if host.endswith(".localhost") else host for host, _ in proxy.private}
    direct = ",".join(name for name in _OWN_LOOPBACK if name not in opened)
    return {"NO_PROXY": direct, "no_proxy": direct}


def write_authorities(proxy: "Proxy", folder: Path) -> None:
    """The host's and the proxy's, in files that the sandbox can read."""
    certificates = proxy.roots + proxy.authority.certificate
    write_file(folder, _BUNDLE, certificates)
    write_file(folder, _JAVA_STORE, _java_trust_store(certificates))
    write_file(folder, "wgetrc", f"ca_certificate = {folder / _BUNDLE}\n".encode())


def with_trust(env: Mapping[str, str], folder: Path) -> dict[str, str]:
    variables = dict.fromkeys(TRUST_VARIABLES, str(folder / _BUNDLE))
    variables["SYSTEM_WGETRC"] = str(folder / "wgetrc")
    return with_java_properties({**variables, **env}, {"javax.net.ssl.trustStore": folder / _JAVA_STORE})


def _java_trust_store(pem: bytes) -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12

    certificates = []
    for block in pem.split(b"-----BEGIN")[1:]:
        # Some old roots break a rule, as with a serial number of zero. Java can do without those.
        with suppress(ValueError, x509.InvalidVersion), warnings.catch_warnings(action="ignore"):
            certificates.append(x509.load_pem_x509_certificate(b"-----BEGIN" + block))
    entries = [pkcs12.PKCS12Certificate(root, b"%d" % number) for number, root in enumerate(certificates)]
    return pkcs12.serialize_java_truststore(entries, NoEncryption())


def with_ssh_tunnel(
    env: Mapping[str, str], folder: Path, programs: OwnPrograms, which: Callable[[str], str | None]
) -> dict[str, str]:
    """An `ssh` that comes first on PATH. GIT_SSH_COMMAND would be lost to a command that sets its own."""
    tunnel = shlex.join([*programs.python, "-ISB", str(programs.inside / "ssh_tunnel.py")]).replace("%", "%%")
    through_proxy = f"ProxyCommand={tunnel} '%h' %p"
    # `ssh` takes `~` from the account, not from HOME. The first value of a setting wins.
    settings = [
        f'Include "{env["HOME"]}/.ssh/config"',
        'UserKnownHostsFile "${HOME}/.ssh/known_hosts"',
        *(f'IdentityFile "${{HOME}}/.ssh/{key}"' for key in _SSH_KEYS),
        through_proxy,
    ]
    write_file(folder, "ssh_config", "".join(f"{line}\n" for line in settings).encode())
    for name in ("ssh", "scp", "sftp"):
        if program := which(name):
            script = _SSH_WRAPPER.format(
                with_own_config=shlex.join([program, "-o", through_proxy]),
                usual=shlex.join([program, "-F", str(folder / "ssh_config")]),
            )
            write_file(folder, f"bin/{name}", script.encode(), executable=True)
        else:  # An earlier activation may have had another image.
            (folder / "bin" / name).unlink(missing_ok=True)
    return {**env, "PATH": f"{folder / 'bin'}{os.pathsep}{env['PATH']}"}
