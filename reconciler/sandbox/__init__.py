"""Running programs in isolation. `base.py` is the interface, and `backends.py` lists its adapters."""
