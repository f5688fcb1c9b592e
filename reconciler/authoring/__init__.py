"""Writing manifests for people: init, import and generate."""
