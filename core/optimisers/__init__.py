"""Searches for the weights that minimise a cost."""
