"""From the rows that users send to the tensors and players of a game."""
