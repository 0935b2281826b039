"""One module for each group of commands; each lists its own in `COMMANDS`."""
