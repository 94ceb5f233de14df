"""Exact tests on counts of passes, which hold at any sample size."""

from collections.abc import Sequence
from fractions import Fraction
from math import comb


def fall_p_value(before_passes: int, before_runs: int, after_passes: int, after_runs: int) -> float:
    """The chance of a fall in the pass rate this large or larger, were both sides alike (Fisher's one-sided test)."""
    passes = before_passes + after_passes
    ways = sum(comb(after_runs, k) * comb(before_runs, passes - k) for k in range(after_passes + 1))
    return float(Fraction(ways, comb(before_runs + after_runs, passes)))


def holm(p_values: Sequence[float], alpha: float) -> list[bool]:
    """Which tests count, when the chance of any false alarm among them must stay within `alpha`."""
    counts = [False] * len(p_values)
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[index] > alpha / (len(p_values) - rank):
            break
        counts[index] = True
    return counts
