"""GitHub and Gitea: pull requests, comments and commit statuses."""
