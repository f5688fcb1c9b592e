"""What goes wrong in a workspace that the Gee can be told of, and may put right."""


class WorkspaceError(Exception):
    pass


class NotPublished(WorkspaceError):
    """Nothing was pushed."""
