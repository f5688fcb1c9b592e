"""Every operation there is, found by importing the packages that can declare one."""

import pkgutil
from importlib import import_module

from reconciler.operations.declaration import Operation


def _declared():
    for package in map(import_module, ("reconciler.operations", "reconciler.authoring", "reconciler.daemon")):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            for name, value in vars(import_module(found.name)).items():
                function = value.body if isinstance(value, Operation) else value
                if getattr(function, "__module__", None) == found.name and not name.startswith("_"):
                    yield (
                        f"{found.name.removeprefix('reconciler.').removeprefix('operations.')}.{name}",
                        value,
                    )


DECLARED = dict(_declared())
"""All that is public in them, by names such as `pauses.pause`."""
OPERATIONS = {name: value for name, value in DECLARED.items() if isinstance(value, Operation)}
