"""GitOps for fleets of Gee-Code agents. The library face is `reconciler.api`."""

__version__ = "0.2.0"
