"""The one way to edit manifests: in the file that owns the value, leaving all else as it is."""
