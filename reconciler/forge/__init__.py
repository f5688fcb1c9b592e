"""The service that hosts repositories. `base` is the interface, and `adapters` picks GitHub's or Gitea's."""
