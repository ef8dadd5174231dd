"""Stubs generated from proto/harsanyi/v1 by `make proto`."""
