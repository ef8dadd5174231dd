"""Models, oracles and servers for the tests."""
