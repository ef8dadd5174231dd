"""Dividends, whatever route gave them, and what is computed from them."""
