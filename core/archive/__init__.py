"""What happens to a timeline once it is found: names, corrections, and carrying them to the next one."""
