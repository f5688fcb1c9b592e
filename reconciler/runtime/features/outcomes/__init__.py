"""Following what Gees did on the forge, to learn whether people kept it."""
