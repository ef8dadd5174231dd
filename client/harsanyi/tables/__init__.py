"""Data files and reference data. The client needs them too, to work against a remote model."""
