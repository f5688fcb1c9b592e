"""Reading and writing manifests."""
