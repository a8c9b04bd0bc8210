"""Telling, from transmitters at known azimuths, whether each antenna is cabled to its own channel."""

from itertools import combinations, permutations

import numpy as np

from deepaoa_ros.kernels.sources import steering

MAX_PERMUTED = 7  # beyond so many elements, only swaps and the mirror order are tried
GOOD_FIT = 0.8  # of the power that a plane wave explains
MARGIN = 0.05


def fits(waves: np.ndarray, azimuths: np.ndarray, positions: np.ndarray) -> dict[tuple[int, ...], float]:
    """How well each order of the antennas explains the phases (K, M) seen from K azimuths, from 0 to 1."""
    straight = tuple(range(len(positions)))
    if len(straight) <= MAX_PERMUTED:
        orders = list(permutations(straight))
    else:
        swaps = (tuple({a: b, b: a}.get(m, m) for m in straight) for a, b in combinations(straight, 2))
        orders = [straight, straight[::-1], (0, *straight[:0:-1]), *swaps]
    expected = steering(positions, azimuths)[:, orders]
    likeness = abs((expected.conj() * np.exp(1j * np.angle(waves))[:, None]).mean(axis=2)) ** 2
    return dict(zip(orders, likeness.mean(axis=0).tolist(), strict=True))


def miswiring(scores: dict[tuple[int, ...], float], good_fit: float = GOOD_FIT) -> str | None:
    """What is wrong with the cabling, if some other order fits well and clearly better."""
    straight, best = next(iter(scores)), max(scores, key=scores.__getitem__)
    if scores[best] < max(good_fit, scores[straight] + MARGIN):
        return None
    moved = [channel for channel in straight if best[channel] != channel]
    if best in (straight[::-1], (0, *straight[:0:-1])) and len(moved) > 2:
        return "The antennas are cabled in mirror order"
    if len(moved) == 2:
        return f"The antennas of channels {moved[0]} and {moved[1]} are swapped"
    return f"Channels {', '.join(map(str, straight))} are cabled to antennas {', '.join(map(str, best))}"
