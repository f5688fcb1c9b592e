"""Which adapter speaks to which kind of forge."""

from collections.abc import Mapping

from reconciler.forge.base import Forge, Waiting
from reconciler.forge.settings import ForgeSettings, forge_settings


def connect(settings: ForgeSettings, waiting: Waiting | None = None) -> Forge:
    """It asks nothing yet."""
    # Imported here, so that a command that needs no forge loads no HTTP client.
    from reconciler.forge.gitea import Gitea
    from reconciler.forge.github import GitHub

    adapters: dict[str, type[GitHub | Gitea]] = {"GitHub": GitHub, "Gitea": Gitea}
    return adapters[settings.kind](settings, waiting or Waiting())


def connect_if_configured(environ: Mapping[str, str], waiting: Waiting | None = None) -> Forge | None:
    """The host's forge, or None when there is no token for it."""
    settings = forge_settings(environ)
    return connect(settings, waiting) if settings else None
