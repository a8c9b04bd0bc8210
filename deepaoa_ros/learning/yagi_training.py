"""Learning an antenna's pattern and mounting offset, and an encoder's drift."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from deepaoa_ros.dsp.frames import Sweep
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.pattern import GENERIC, Pattern, amplitudes, basis
from deepaoa_ros.geo.angles import wrap

LEAST_TURNS = 4
NUM_PASSES = 6
MAX_SCORED = 1500
LEAST_SPREAD = 1e-3


def fit_pattern(sweeps: Sequence[Sweep], azimuths: np.ndarray) -> Pattern:
    """Expectation and maximisation, from the generic pattern. Each bearing counts alike, however many turns it has."""
    if len(sweeps) < LEAST_TURNS:
        raise InputError(f"Training takes at least {LEAST_TURNS} labelled turns, and there are {len(sweeps)}.")
    grams, heard, energies = map(np.array, zip(*map(_sums, sweeps, azimuths), strict=True))
    _, places, counts = np.unique(np.rint(np.degrees(azimuths)), return_inverse=True, return_counts=True)
    weights = 1 / counts[places] / len(counts)
    shape, spreads, fading = GENERIC.shape.view(float), GENERIC.spreads, GENERIC.fading
    for _ in range(NUM_PASSES):
        prior = spreads.repeat(2) ** -2.0
        doubts = np.linalg.inv(grams / fading**2 + np.diag(prior))
        series = (doubts @ (heard / fading**2 + prior * shape)[..., None])[..., 0]
        shape = weights @ series
        variances = weights @ ((series - shape) ** 2 + doubts.diagonal(0, 1, 2))
        # With few bearings the scatter seen is too small, so the generic one counts as one more.
        variances = (len(counts) * variances.reshape(-1, 2).mean(axis=1) + GENERIC.spreads**2) / (len(counts) + 1)
        spreads = np.maximum(np.sqrt(variances), LEAST_SPREAD)
        left = energies - 2 * (series * heard).sum(axis=1)
        left += (grams * (doubts + series[:, :, None] * series[:, None])).sum(axis=(1, 2))
        fading = max(float(np.sqrt(left.sum() / grams[:, 0, 0].sum())), LEAST_SPREAD)
    pattern = Pattern(shape.view(complex), spreads, fading, 0.0)

    rows = np.random.default_rng(0).permutation(len(sweeps))[:MAX_SCORED]
    found, widths = np.transpose([pattern.posterior(sweeps[row]) for row in rows])
    errors = abs(wrap(found - azimuths[rows]))
    # These turns were learned from, which flatters the fit where there are few bearings.
    least = np.hypot(np.median(errors) / 0.6745, GENERIC.least_sigma / len(counts))
    stretch = max(1.0, np.quantile(errors / np.hypot(widths, least), 0.92) / 2)
    return replace(pattern, least_sigma=float(stretch * least), stretch=float(stretch))


def _sums(sweep: Sweep, azimuth: float) -> tuple[np.ndarray, np.ndarray, float]:
    waves, levels = basis(sweep.azimuths - azimuth), amplitudes(sweep)
    return waves.T @ waves, waves.T @ levels, levels @ levels


def fit_drift_deg(runs: Sequence[Sequence[Sweep]]) -> float:
    """What the encoder gains clockwise in a turn: the slope of a fixed transmitter's bearing, pooled over the runs."""
    slopes = []
    for run in runs:
        turns = np.array([sweep.sequence for sweep in run])
        found = np.array([GENERIC.estimate(sweep).azimuth for sweep in run])
        # Pairs a few turns apart can't be a whole circle out, and their median ignores a turn that took the back lobe.
        for lag in range(max(1, min(len(run) // 2, 30) // 2), min(len(run) // 2, 30) + 1):
            spans = turns[lag:] - turns[:-lag]
            slopes += list(wrap(found[:-lag] - found[lag:])[spans > 0] / spans[spans > 0])
    if len(slopes) < LEAST_TURNS:
        raise InputError(f"Fitting the drift takes a run of at least {LEAST_TURNS} turns with a fixed transmitter.")
    return float(np.degrees(np.median(slopes)))


def without_drift(sweep: Sweep, drift_deg: float) -> Sweep:
    """A sweep that was recorded with no correction."""
    turns = sweep.sequence + -sweep.azimuths % (2 * np.pi) / (2 * np.pi)
    return replace(sweep, azimuths=wrap(sweep.azimuths + np.radians(drift_deg) * turns))
