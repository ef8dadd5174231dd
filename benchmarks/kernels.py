"""The Möbius kernel against the vectorised NumPy butterfly."""

import numpy as np

from benchmarks.timing import race, table
from harsanyi_kernels.transforms import mobius


def numpy_mobius(values):
    for bit in range(len(values).bit_length() - 1):
        halves = values.reshape(-1, 2, 1 << bit)
        halves[:, 1] -= halves[:, 0]


def run(arguments):
    table("Möbius transform, ms", ["n", "Harsanyi", "NumPy", "× faster"], map(_measure, (20, 24)))


def _measure(n):
    ours = np.random.default_rng(0).normal(size=1 << n)
    theirs = ours.copy()
    mobius(ours)
    numpy_mobius(theirs)
    np.testing.assert_array_equal(ours, theirs)
    # Both work in place. Repeating the transform grows values only polynomially, so they stay finite.
    ms = race({"ours": mobius, "numpy": numpy_mobius}, [ours])
    return [n, ms["ours"], ms["numpy"], ms["numpy"] / ms["ours"]]
