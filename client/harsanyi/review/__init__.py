"""Reviewing explanations: checking a saved one against its model, and comparing two models."""
