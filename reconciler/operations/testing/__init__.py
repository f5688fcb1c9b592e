"""`gee test`: running Gees under manifests that are not applied, to see how they behave."""
