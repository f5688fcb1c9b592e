"""Trials: the one real activation, run under manifests that are not applied, with nothing let out."""
