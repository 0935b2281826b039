"""The `lipline` command."""
