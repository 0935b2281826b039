"""The method of Besson et al. (2005)."""
