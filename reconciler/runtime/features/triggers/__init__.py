"""Events: finding them on the forge, queueing them as objectives, and the tools that answer them."""
