"""Starting the activations that are due, once or for as long as a daemon lives."""
