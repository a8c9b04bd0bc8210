"""The classical estimators. They count sources from the eigenvalues, and share one account of their errors."""

from abc import ABC, abstractmethod

import numpy as np

from deepaoa_ros.dsp.covariance import adjoint
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.base import Estimator
from deepaoa_ros.estimators.calibration import Calibration
from deepaoa_ros.estimators.manifold import flatten
from deepaoa_ros.estimators.subspace import Subspaces

RESIDUAL_ERROR = 0.03  # how far each element's response is off on a well-built array
UNKNOWN_NOISE_ERROR = 0.15  # how far correlated noise pulls it, at an SNR of 1, until the noise has been learned
# Most of what a reflection does to a small array looks like a turn, and only the rest shows as misfit.
MISFIT_FACTOR = 8.0
MAX_SIGMA = np.radians(60.0)
NUDGE = 1e-4  # radians, for slopes
NUM_SWEEPS = 3
NUM_NEWTON_STEPS = 10


class Classical(Estimator, ABC):
    @abstractmethod
    def locate(self, subspaces: Subspaces, count: int) -> np.ndarray:
        """So many azimuths in each frame, (B, count), or NaN for those that can't be told from another."""

    def find_sources(self, subspaces: Subspaces, counts: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        counts = subspaces.count_sources() if counts is None else counts
        azimuths, sigmas = np.full((2, len(counts), counts.max()), np.nan)
        for count in set(counts.tolist()):
            rows = counts == count
            group = subspaces.take(rows)
            azimuths[rows, :count] = found = self.locate(group, count)
            sigmas[rows, :count] = self._sigmas(group, np.nan_to_num(found))
        return azimuths, sigmas

    def _lowest(self, curves: np.ndarray, count: int) -> np.ndarray:
        dips = self.scan.dips(curves, count)
        return np.where(dips.curvatures > 0, dips.azimuths, np.nan)

    def _weighted(self, subspaces: Subspaces, weights: np.ndarray) -> np.ndarray:
        """On the grid, the response's power along each eigenvector, times its weight (..., M), added up."""
        vectors = subspaces.eigenvectors
        return self.scan.power(flatten((vectors * weights[..., None, :]) @ adjoint(vectors)))

    def _respond(self, azimuths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Responses and their slopes against azimuth, as columns: each (B, M, K)."""
        before, after = (self.manifold.respond(azimuths + side * NUDGE).swapaxes(1, 2) for side in (-1, 1))
        return (after + before) / 2, (after - before) / (2 * NUDGE)

    def _sigmas(self, subspaces: Subspaces, azimuths: np.ndarray) -> np.ndarray:
        """From how deep and how sharp MUSIC's null is there. An answer that is off the null pays for the distance."""
        count, num_elements = azimuths.shape[1], subspaces.eigenvalues.shape[1]
        along, slopes = (abs(adjoint(subspaces.eigenvectors) @ part) ** 2 for part in self._respond(azimuths))
        curvature = np.maximum(2 * slopes[:, count:].sum(axis=1), 1e-9)
        # Sampling error (Stoica and Nehorai, 1989) and errors in the elements' responses share that denominator.
        ratios = subspaces.eigenvalues[:, :count] / subspaces.eigenvalues[:, -1:]
        weights = ratios / np.maximum(ratios - 1, 1e-3) ** 2 / subspaces.samples[:, None]
        sampling = (weights[..., None] * along[:, :count]).sum(axis=1)
        misfit = MISFIT_FACTOR * along[:, count:].sum(axis=1) / (num_elements - count - 0.5)
        noise = ~subspaces.noise_known * (UNKNOWN_NOISE_ERROR / subspaces.snr) ** 2
        return np.minimum(np.sqrt((sampling + misfit + noise[:, None] + RESIDUAL_ERROR**2) / curvature), MAX_SIGMA)


class Bartlett(Classical):
    """The peaks of a steered beam's power. It merges sources that are closer than the beam is wide."""

    name = "bartlett"

    def locate(self, subspaces: Subspaces, count: int) -> np.ndarray:
        return self._lowest(-self._weighted(subspaces, subspaces.eigenvalues / subspaces.eigenvalues[:, :1]), count)


class Capon(Classical):
    """The peaks of the power through a beam that rejects all other directions as well as it can."""

    name = "capon"

    def locate(self, subspaces: Subspaces, count: int) -> np.ndarray:
        return self._lowest(self._weighted(subspaces, subspaces.eigenvalues[:, -1:] / subspaces.eigenvalues), count)


class Music(Classical):
    """The directions most nearly at right angles to the noise's eigenvectors: the paper's equations 7 to 10."""

    name = "music"

    def locate(self, subspaces: Subspaces, count: int) -> np.ndarray:
        return self._lowest(self._weighted(subspaces, np.arange(subspaces.eigenvalues.shape[1]) >= count), count)


class RootMusic(Classical):
    """MUSIC's nulls as the roots of a polynomial, which tells close sources apart better. For uniform lines."""

    name = "root-music"

    def __init__(self, front_end: FrontEnd, calibration: Calibration | None = None) -> None:
        if front_end.array.spacing_m is None or calibration:
            raise InputError("root-music is for an ideal uniform line, and this array is not one: use music or ml.")
        super().__init__(front_end)

    def locate(self, subspaces: Subspaces, count: int) -> np.ndarray:
        vectors = subspaces.eigenvectors[..., count:]
        projectors, order = vectors @ adjoint(vectors), vectors.shape[1] - 1
        polynomials = np.stack([projectors.trace(lag, 1, 2) for lag in range(order, -order - 1, -1)], axis=1)
        companions = np.tile(np.eye(2 * order, k=-1, dtype=complex), (len(vectors), 1, 1))
        companions[:, 0] = -polynomials[:, 1:] / (polynomials[:, :1] + 1e-12)
        roots = np.linalg.eigvals(companions)
        # The roots come in pairs about the unit circle. The sources are the nearest inside it.
        nearest = np.take_along_axis(roots, abs(roots).argsort(axis=1), 1)[:, order - count : order]
        return np.arcsin(np.clip(-np.angle(nearest) / (2 * np.pi * self.manifold.spacing), -1, 1))


class MaximumLikelihood(Music):
    """The directions that together leave the least power unexplained.

    It starts from MUSIC's, or from alternating projection's (Ziskind and Wax, 1988) where those explain more, and
    finishes by Gauss-Newton steps.
    """

    name = "ml"

    def locate(self, subspaces: Subspaces, count: int) -> np.ndarray:
        covariances = subspaces.covariances / subspaces.eigenvalues[:, :1, None]
        found = np.empty((len(covariances), 0))
        for _ in range(count * NUM_SWEEPS if count > 1 else 1):
            others = found[:, 1:] if found.shape[1] == count else found
            rest = self._complement(others)
            gains = self.scan.power(flatten(rest @ covariances @ rest)) / (self.scan.power(flatten(rest)) + 1e-6)
            found = np.column_stack([others, self.scan.dips(-gains, 1).azimuths])
        if count > 1:
            found, _ = self._better(covariances, found, np.nan_to_num(super().locate(subspaces, count)))
            reach = np.ones((len(found), 1))
            for _ in range(NUM_NEWTON_STEPS):
                found, improved = self._better(covariances, found, found + reach * self._step(covariances, found))
                reach = np.where(improved, np.minimum(2 * reach, 1), reach / 4)
        return self.manifold.fold(found)

    def _complement(self, azimuths: np.ndarray) -> np.ndarray:
        """Projectors (B, M, M) onto whatever sources at (B, K) can't explain."""
        basis = np.linalg.qr(self.manifold.respond(azimuths).swapaxes(1, 2))[0]
        return np.eye(basis.shape[1]) - basis @ adjoint(basis)

    def _better(self, covariances: np.ndarray, old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        before, after = ((self._complement(azimuths) @ covariances).trace(0, 1, 2).real for azimuths in (old, new))
        improved = (after < before)[:, None]
        return np.where(improved, new, old), improved

    def _step(self, covariances: np.ndarray, azimuths: np.ndarray) -> np.ndarray:
        waves, slopes = self._respond(azimuths)
        unmix, slopes = np.linalg.pinv(waves), self._complement(azimuths) @ slopes
        gradient = (unmix @ covariances @ slopes).diagonal(0, 1, 2).real
        hessian = (adjoint(slopes) @ slopes * (unmix @ covariances @ adjoint(unmix)).swapaxes(1, 2)).real
        return np.clip((np.linalg.pinv(hessian) @ gradient[..., None])[..., 0], -0.3, 0.3)


CLASSICAL = {kind.name: kind for kind in (Bartlett, Capon, Music, RootMusic, MaximumLikelihood)}
