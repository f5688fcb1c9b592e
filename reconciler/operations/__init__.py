"""What a person can do, by topic. The command line, the Python API and the server only present these.

Each operation is declared with a decorator from `declaration.py`, and has its result beside it. A plain
function that takes a `Scope` is a part of an operation or of a page: the role has been checked by then.
"""
