"""Spectra, speech activity and voice descriptors."""
