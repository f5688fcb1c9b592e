"""Judging a change to manifests from git alone."""
