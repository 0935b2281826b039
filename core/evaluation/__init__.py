"""Scoring timelines against the truth."""
