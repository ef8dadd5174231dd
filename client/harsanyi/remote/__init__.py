"""Calling a server: `connection` holds all that the blocking client and the asyncio one share."""
