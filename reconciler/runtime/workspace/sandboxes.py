"""The sandboxes of one activation, with the variables, the proxy and the quotas that they share."""

import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from reconciler.diagnostics import GeeError
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.hosts import host_among
from reconciler.resources.variables import CREDENTIAL_REFERENCE, Credential, references
from reconciler.runtime.workspace.folders import Checkout, Folders
from reconciler.runtime.workspace.gee_secrets import passed_secrets
from reconciler.runtime.workspace.quotas import Quotas
from reconciler.sandbox.backends import choose_backend
from reconciler.sandbox.base import Backend, Capabilities, Confinement, NoSandbox, OwnPrograms, Root
from reconciler.sandbox.clients import (
    TRUST_VARIABLES,
    bypass_variables,
    with_java_properties,
    with_ssh_tunnel,
    with_trust,
    write_authorities,
)
from reconciler.sandbox.images.image import Image
from reconciler.sandbox.images.root import image_variables, prepare_root, with_host_names
from reconciler.sandbox.limits import KernelLimits, Running
from reconciler.sandbox.network.placeholders import placeholder
from reconciler.sandbox.network.routes import Router, shares_host_network
from reconciler.sandbox.sandbox import Sandbox
from reconciler.sandbox.view import host_view, search_path, shell_environment
from reconciler.secrets import read_secret
from reconciler.settings import HostSettings

if TYPE_CHECKING:
    from reconciler.sandbox.network.proxy import Proxy

Problem = Callable[[str, str, str], None]
_ANY_PROXY = re.compile(r"(?i)\w*_proxy")


def host_mode(gee: EffectiveGee) -> str:
    """What the host must provide. Behind the proxy, a sandbox has no more of a network than a sealed one."""
    return "unconfined" if gee.runtime.sandbox == "unconfined" else "sealed"


def check_takes_images(gee: EffectiveGee, environ: Mapping[str, str]) -> None:
    backend = choose_backend(host_mode(gee), environ)
    if not backend.capabilities.images:
        raise NoSandbox(
            f"{gee.name} has an image, and its sandbox ({backend.name}) cannot run one",
            "an image needs Linux with bubblewrap, and a Gee that is `sealed` or `networked`",
        )


def uses_network(gee: EffectiveGee) -> bool:
    return gee.runtime.sandbox != "sealed" or any(repo.setup for repo in gee.repos)


def has_host_network(gee: EffectiveGee, environ: Mapping[str, str], exposed: bool) -> bool:
    """Whether its commands, or a repo's `setup`, can connect without the proxy, and so off the record."""
    if gee.runtime.sandbox == "unconfined":
        return True
    unlimited = uses_network(gee) and gee.guardrails.permissions.hosts.mode == "all"
    return unlimited and shares_host_network(environ) and not exposed


class Sandboxes:
    def __init__(
        self,
        folders: Folders,
        current: Callable[[], EffectiveGee],
        router: Router,
        problem: Problem,
        image: Image | None = None,
    ) -> None:
        """`current` gives the Gee as the latest revision has it. Sandboxes are for the Gee of now."""
        self.folders, self.gee, self.router, self.problem = folders, current(), router, problem
        self._current, self._environ, self.image = current, router.environ, image
        self.credentials = {
            name: self.value_of(credential) for name, credential in self.gee.credentials.items()
        }
        own = folders.root if folders.apart else folders.home / "modes" / self.gee.name
        self.output = own / "output"
        counted = (
            folders.repos,
            folders.user_home,
            folders.scratch,
            folders.temporary,
            folders.outbox,
            self.output,
        )
        self.quotas = Quotas(lambda: current().guardrails.resource_limits, self._running, counted)
        self.proxy_fault: str | None = None
        self._has_bound_secrets = any(secret.hosts is not None for secret in self.gee.sandbox_secrets)
        self._needs_authorities = (
            self._has_bound_secrets
            or bool(self._environ.get("SSL_CERT_FILE"))
            or (image is not None and not image.has_certificate_authorities)
        )
        self._proxy: Proxy | None = None
        self._started: list[Sandbox] = []

    @cached_property
    def _root(self) -> Root | None:
        if self.image is None:
            return None
        own = self.folders
        return prepare_root(self.image, self._environ, own.home, own.user_home, own.root / "beside-image")

    def value_of(self, credential: Credential) -> str:
        """As a sandbox gets it."""
        value = read_secret(credential.secret, self._environ)
        return value if credential.hosts is None else placeholder(self.folders.uid, credential.secret)

    def new(
        self,
        mode: str,
        checkouts: Sequence[Checkout],
        writable: Sequence[Path],
        readable: Sequence[Path],
        git_identity: Mapping[str, str],
    ) -> Sandbox:
        folders, environ = self.folders, self._environ
        backend = choose_backend(host_mode(self.gee), environ)
        # A name cannot prove that a variable is no secret, so of an exposed activation only `setup` has any.
        withheld = {HostSettings.sandbox_env.name: ""} if folders.is_exposed and mode == "sealed" else {}
        toolchain = image_variables(self.image) if self.image else None
        env = shell_environment({**environ, **withheld}, folders.user_home, toolchain) | dict(git_identity)
        if folders.is_exposed:
            env = {name: value for name, value in env.items() if name not in passed_secrets(environ)}
        java = {"user.home": folders.user_home}  # Java takes it from the account, not from HOME.
        if not backend.capabilities.writable_tmp:
            env["TMPDIR"], writable = str(folders.temporary), (*writable, folders.temporary)
            java["java.io.tmpdir"] = folders.temporary
        host_network = mode != "sealed" and self.has_host_network(backend.capabilities)
        needs_proxy = mode == "networked" and (self._has_bound_secrets or not host_network)
        proxy = self._proxy_for(backend) if needs_proxy else None
        if proxy:
            env, readable = self._behind(proxy, env, host_network), (*readable, folders.certificates)
        else:
            env |= self._variables(mode)
        if mode != "unconfined":
            env = with_java_properties(env, java)
        view = host_view(
            environ,
            folders.home,
            writable=(*writable, folders.user_home, *(checkout.path for checkout in checkouts)),
            readable=(*readable, *(checkout.mirror.path for checkout in checkouts)),
            system=self.image is None,
        )
        root = with_host_names(self._root) if self._root and host_network else self._root
        limits = KernelLimits.of(self.gee.guardrails.resource_limits)
        confinement = Confinement(view, proxy, host_network, limits, limits.cgroup(environ), root)
        self._started.append(Sandbox(backend, confinement, search_path(environ), env))
        return self._started[-1]

    def has_host_network(self, capabilities: Capabilities) -> bool:
        """In a sandbox with no such mode, GEE_PRIVATE_HOSTS=* only opens the proxy to every address."""
        return capabilities.host_network and has_host_network(
            self.gee, self._environ, self.folders.is_exposed
        )

    def _behind(self, proxy: "Proxy", env: Mapping[str, str], host_network: bool) -> dict[str, str]:
        folder = self.folders.certificates
        # GEE_SANDBOX_ENV may pass in the host's own proxy, which is for ours to use. It may pass in
        # authorities too, which lack the one with which ours adds credentials.
        dropped = TRUST_VARIABLES if self._has_bound_secrets else ("SSL_CERT_FILE",)
        env = {name: env[name] for name in env if name not in dropped and not _ANY_PROXY.fullmatch(name)}
        env |= bypass_variables(proxy) | self._variables("networked")
        if self._needs_authorities:
            env = with_trust(env, folder)
        programs = self._root.programs if self._root else OwnPrograms()
        which = self.image.which if self.image else partial(shutil.which, path=env["PATH"])
        return env if host_network else with_ssh_tunnel(env, folder, programs, which)

    def _variables(self, mode: str) -> dict[str, str]:
        """In an exposed activation only `setup` has a network, and only it gets the placeholders."""
        credentials = {} if self.folders.is_exposed and mode == "sealed" else self.credentials
        return credentials | {
            name: CREDENTIAL_REFERENCE.sub(lambda found: credentials[found[1]], value)
            for name, value in self.gee.env.items()
            if credentials.keys() >= set(references(value))
        }

    def _proxy_for(self, backend: Backend) -> "Proxy | None":
        """None if it cannot start, which leaves the sandbox with no network."""
        if self._proxy is None and self.proxy_fault is None:
            self.folders.certificates.mkdir(exist_ok=True)
            try:
                proxy = _start_proxy(self.router, self.folders.uid, self._current, backend.domains)
                if self._needs_authorities:
                    write_authorities(proxy, self.folders.certificates)
                self._proxy = proxy
            except GeeError as error:
                self.proxy_fault = error.message
                message = f"it has no network, since the proxy cannot start: {error.message}"
                self.problem("proxy", message, error.diagnostics[0].remedy)
        return self._proxy

    def _running(self) -> list[Running]:
        return list(filter(None, (sandbox.running() for sandbox in self._started)))

    def close(self) -> None:
        for sandbox in self._started:
            sandbox.close()
        if self._proxy:
            self._proxy.close()


def _start_proxy(
    router: Router, uid: str, current: Callable[[], EffectiveGee], domains: tuple[str, ...]
) -> "Proxy":
    """A credential goes only where both the first revision of the activation and the current one send it."""
    from reconciler.sandbox.network.proxy import Proxy

    first = {secret.secret: secret.hosts for secret in current().sandbox_secrets if secret.hosts is not None}

    def credentials(host: str) -> dict[str, str]:
        values = {}
        for secret in current().sandbox_secrets:
            if host_among(first.get(secret.secret, ()), host) and (
                secret.hosts is None or host_among(secret.hosts, host)
            ):
                with suppress(GeeError):  # A secret of an MCP server's, which then does not start.
                    values[placeholder(uid, secret.secret)] = read_secret(secret.secret, router.environ)
        return values

    return Proxy(router, credentials, domains)
