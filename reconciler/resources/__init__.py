"""The seven kinds, as frozen models. No I/O."""
