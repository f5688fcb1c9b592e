"""Running Gees: state, the model, workspaces, tools and the scheduler."""
