"""numba kernels: arrays in, arrays out. They trust their callers and validate nothing.

Coalitions come in three forms:

- a table of 2^n entries, where bit b of an index says whether player b is present;
- a trie, for a sparse family over any number of players (see `trie`);
- a member matrix: a row for each coalition, with its players in rising order and then -1.
"""
