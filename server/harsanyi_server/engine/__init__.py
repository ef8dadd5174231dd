"""From a row to its explanation. The engine knows no transport.

data/    rows, columns and players        setup/   harsanyi.toml, and how it is drafted and checked
routes/  ways to get a game's dividends   games/   dividends, and the patterns chosen from them
"""
