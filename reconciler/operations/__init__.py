"""What a person can do, as functions. The command line, the Python API and the console call these.

Each takes an open `Home` and the `Actor`, checks its own arguments, and returns views.
Those that the console calls also check the actor's role, through `access.py`.
"""
