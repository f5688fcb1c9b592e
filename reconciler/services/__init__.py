"""What a person can do, as functions. The command line and the Python API call these.

Each takes an open `Home` and the `Actor`, checks its own arguments, and returns views.
"""
