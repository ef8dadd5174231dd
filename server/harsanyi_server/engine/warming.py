"""Compiling or loading the kernels ahead of the first request."""

import numpy as np

from harsanyi_kernels import trees as tree_kernels
from harsanyi_kernels.links import softmax_log_odds
from harsanyi_kernels.masks import compare_rows, fill_listed, fill_masked
from harsanyi_kernels.tables import magnitude
from harsanyi_kernels.transforms import mobius
from harsanyi_server.engine.answers import encode
from harsanyi_server.engine.games.dividends import Dividends, noise_floors
from harsanyi_server.engine.games.families import Family, PowerSet, Trie
from harsanyi_server.engine.games.fitting import fit_game
from harsanyi_server.engine.games.growing import fit_sample
from harsanyi_server.engine.games.metrics import measure
from harsanyi_server.engine.games.samples import Sample
from harsanyi_server.engine.games.selection import choose_patterns
from harsanyi_server.engine.limits import DEFAULTS


def warm_kernels(trees: bool = True) -> None:
    """Take a game of one player through every step."""
    values = np.array([0.0, 1.0])
    mobius(values)
    softmax_log_odds(np.zeros((1, 3)), 0)
    for raw in (np.uint8, np.uint16, np.uint32, np.uint64):
        mix = np.empty((1, 1), raw), np.zeros(1, raw), np.zeros(1, raw), np.arange(1)
        fill_masked(*mix, 0)
        fill_listed(*mix, np.ones((1, 1), bool))
    for row in (np.zeros((1, 1), np.float32), np.zeros((1, 1))):
        compare_rows(row, row, np.arange(1), np.zeros(1, bool), np.zeros((1, 2)))
    magnitude(values, np.arange(1), np.zeros((1, 2)))
    sample = Sample(np.zeros((1, 1), np.uint64), np.zeros(64))
    sample.measured(fit_sample(sample, 1.0, 1, 1.0))
    families: list[Family] = [PowerSet(np.arange(1), 1)]
    if trees:
        forks = np.zeros((1, 2), np.int32)
        tree_kernels.expand_to_table(forks, values[1:], np.ones(1, bool), 1)
        families.append(Trie(tree_kernels.expand_to_trie(forks, values[1:], 1)[0], 1))
    for family in families:
        dividends = Dividends(family, values, 1.0, noise_floors(0.0, 1))
        patterns = choose_patterns(dividends, DEFAULTS)
        encode(patterns)
        fit_game(dividends, DEFAULTS, 1)
        measure(dividends, patterns, 0.0, 0)
        family.shapley(values)
        family.encode(values)
