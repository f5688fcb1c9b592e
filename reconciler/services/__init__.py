"""What a person can do, as functions. The command line and the Python API call these."""
