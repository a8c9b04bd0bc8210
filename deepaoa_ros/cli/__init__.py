"""The `deepaoa` command."""
