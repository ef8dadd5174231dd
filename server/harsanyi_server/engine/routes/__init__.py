"""Ways to get a game's dividends. `choice` picks one."""
