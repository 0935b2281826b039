"""Remaking every fitted number from footage. Needs the `fit` extra."""
