"""Pictures and video made from a timeline: plots, overlays, and stretches that any browser plays."""
