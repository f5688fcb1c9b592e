"""What goes wrong in a workspace that the Gee can be told of, and may put right."""


class WorkspaceError(Exception):
    pass


class SandboxError(WorkspaceError):
    """An operation failed in the sandbox, or the sandbox did."""


class NotPublished(WorkspaceError):
    """Nothing was pushed."""
