"""The default Yagi estimator: the turn of the antenna's pattern that best explains a sweep.

A sweep's amplitude is the pattern, turned and scaled, plus a smooth random part from reflections, plus fading. The
first two are series round the circle, so no angle is special, and gaps are only missing data.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deepaoa_ros.dsp.frames import Sweep
from deepaoa_ros.geo.angles import GRID, wrap
from deepaoa_ros.geo.bearings import Bearing

NUM_HARMONICS = 12
ORDERS = np.arange(NUM_HARMONICS + 1)
LOBE = np.radians(40.0)
NUM_SHIFTS = 4
PRIOR_READINGS = 4.0  # how many readings' worth of trust goes to the usual size of the misfit
SCALE_SPREAD = 0.25  # of the pattern's height, about the sweep's highest reading
MAX_SIGMA = np.pi / 3**0.5  # that of a guess


def basis(azimuths: np.ndarray) -> np.ndarray:
    """Cosine and sine of each harmonic in turn: (N, 2 x orders)."""
    waves = np.empty((len(azimuths), len(ORDERS)), complex)
    waves[:, 0], waves[:, 1:] = 1, np.exp(1j * azimuths)[:, None]
    return waves.cumprod(axis=1).view(float)


def amplitudes(sweep: Sweep) -> np.ndarray:
    """With about 1 at the top of the main lobe."""
    top = len(sweep.power_db) - 1 - len(sweep.power_db) // 30
    return 10 ** (np.minimum(sweep.power_db - np.partition(sweep.power_db, top)[top], 6) / 20)


@dataclass(frozen=True, eq=False)
class Pattern:
    shape: np.ndarray  # complex, for each harmonic: the amplitude against pointing, for a transmitter at azimuth 0
    spreads: np.ndarray  # for each harmonic, the standard deviation of what reflections add
    fading: float  # the standard deviation of one reading
    least_sigma: float  # what no sweep can show: reflections that look like a turn, and the mount's error
    stretch: float = 1.0
    name: str = "pattern"

    @cached_property
    def _turned(self) -> np.ndarray:
        return (self.shape * basis(GRID).view(complex)).view(float)

    def estimate(self, sweep: Sweep) -> Bearing:
        azimuth, spread = self.posterior(sweep)
        return Bearing(azimuth, min(float(np.hypot(self.stretch * spread, self.least_sigma)), MAX_SIGMA))

    def posterior(self, sweep: Sweep) -> tuple[float, float]:
        """The mean of the likeliest lobe, and the spread about it."""
        levels = amplitudes(sweep)
        # The grid turns with the sweep, which makes the answer turn exactly.
        origin = np.angle(levels @ np.exp(1j * sweep.azimuths))
        waves = basis(sweep.azimuths - origin) / self.fading
        gram, heard = waves.T @ waves, waves.T @ levels / self.fading
        explained = np.linalg.solve(gram + np.diag(self.spreads.repeat(2) ** -2.0), np.column_stack([gram, heard]))
        products = np.column_stack([gram, heard]) - gram @ explained
        own = ((self._turned @ products[:, :-1]) * self._turned).sum(axis=1) + SCALE_SPREAD**-2
        cross = np.maximum(self._turned @ products[:, -1] + SCALE_SPREAD**-2, 0)
        # Of many readings only the smooth part says how well the pattern fits.
        smooth = heard @ np.linalg.solve(gram + 1e-3 * np.eye(len(gram)), heard)
        misfits = np.maximum(smooth - heard @ explained[:, -1] + SCALE_SPREAD**-2 - cross**2 / own, 0)
        freedom = min(len(levels) - 1, 2 * NUM_HARMONICS)
        log_weights = -(freedom + PRIOR_READINGS) / 2 * np.log(PRIOR_READINGS + misfits) - np.log(own) / 2
        weights = np.exp(log_weights - log_weights.max())
        centre = GRID[(weights * (1 + 1e-6 * GRID)).argmax()]  # so that rounding never settles a tie
        for _ in range(NUM_SHIFTS):
            near = weights * np.exp(-0.5 * ((offsets := wrap(GRID - centre)) / LOBE) ** 2)
            centre += near @ offsets / near.sum()
        return float(wrap(origin + centre)), float(np.sqrt(weights @ wrap(GRID - centre) ** 2 / weights.sum()))


def _generic() -> Pattern:
    """One even lobe about 55 degrees wide, over a floor."""
    shape = 0.37 * np.exp(-0.5 * (ORDERS * np.radians(33)) ** 2) + 0j
    shape[0] = 0.38
    return Pattern(shape, 0.1 * np.exp(-ORDERS / 4), 0.15, np.radians(10.0))


GENERIC = _generic()
