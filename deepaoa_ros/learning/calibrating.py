"""Learning an array's response from labelled frames.

Whitened, each frame's strongest eigenvector is the response at its azimuth. Once the best-fitting plane wave is divided
out, what remains varies slowly, and a Gaussian process fills in the azimuths between and says how well it knows each.
"""

import math
from dataclasses import replace

import numpy as np

from deepaoa_ros.dsp.covariance import adjoint, powers, whitener
from deepaoa_ros.dsp.health import CLIPPED_SHARE, WEAK_DB
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.calibrated import Calibrated
from deepaoa_ros.estimators.calibration import Calibration
from deepaoa_ros.estimators.coverage import Coverage
from deepaoa_ros.estimators.manifold import outer
from deepaoa_ros.geo.angles import GRID, fold_to_front, wrap
from deepaoa_ros.kernels.matrices import loaded
from deepaoa_ros.kernels.sources import steering
from deepaoa_ros.learning.scoring import Scores
from deepaoa_ros.offline.labelled import Labelled

LEAST_SECTORS = 4
KNOT = math.radians(2)
SCALES = np.linspace(0.5, 2, 31)  # of the array's nominal size; coupling and nearby metal change its apparent one
LENGTHS = np.radians([10, 20, 40, 80])
NUGGETS = (0.003, 0.03, 0.3, 3.0)
LEAST_MISFIT = 1e-4
NEAR = math.radians(5)
WIDENING = 0.3  # of the distance to the nearest labelled azimuth, beyond NEAR
UNTRUSTED = math.radians(12)  # median error
UNLEARNABLE = (
    "This site can't be trusted: the response at one angle doesn't predict the next, as where reflections are as "
    "strong as the direct path. The error bars are set wide. Move the array into the open, or label finer steps."
)
MAX_SCORED = 3000
NUM_FOLDS = 6  # with fewer, the gaps in each fit would be far wider than in the last
CLIPPING_LEVELS = 0.35, 2.0  # of a converter whose full scale is 1


def check_spread(data: Labelled, least: int = LEAST_SECTORS) -> None:
    if (count := len(set(data.sectors[data.is_single].tolist()))) < least:
        raise InputError(
            f"Learning takes a lone transmitter at {LEAST_SECTORS} or more angles 10 degrees apart, and the labels "
            f"have {count}: record more of the way round."
        )


def calibrate(data: Labelled, least_sectors: int = LEAST_SECTORS) -> Calibration:
    """Fit to all the frames, with the error bars and the summary set by fits that each leave out angles."""
    check_spread(data, least_sectors)
    data, parts = data.take(data.is_single), []
    for held in data.folds("angles", NUM_FOLDS):
        unseen = data.take(np.flatnonzero(held)[:: 1 + len(data) // MAX_SCORED])
        parts.append(Scores.of(Calibrated(data.front_end, fit(data.take(~held))), unseen))
    scores, calibration = Scores.joined(parts), fit(data)
    stretch = max(1.0, float(np.quantile(abs(scores.errors) / scores.sigmas, 0.9)) / 2)
    is_trusted = np.median(abs(scores.errors)) < UNTRUSTED
    least = 0.0 if is_trusted else math.sqrt(np.mean(scores.errors**2))
    scores = replace(scores, sigmas=np.maximum(stretch * scores.sigmas, least))
    summary = {
        "data": data.describe(),
        "held_out": scores.summary(),
        "trusted": bool(is_trusted),
        "faults": _faults(data, calibration.summary["scale"] if is_trusted else 1),
    }
    return replace(
        calibration,
        least_sigmas=np.maximum(calibration.least_sigmas, least),
        stretch=stretch,
        usual_sigma=float(np.quantile(abs(scores.errors), 0.9)) / 1.645,
        summary=summary,
    )


def fit(data: Labelled) -> Calibration:
    """From frames with one source each."""
    covariances, azimuths, positions = data.signals[0], data.azimuths[:, 0], data.front_end.positions
    noise = loaded(np.diag(powers(covariances).mean(axis=0)) + 0j) if data.noise is None else data.noise
    whiten = whitener(noise)
    vectors = np.linalg.eigh(whiten @ covariances @ adjoint(whiten))[1][..., -1]
    knots, responses, scatter = _gather(azimuths, vectors)

    def likeness(scale: float) -> float:
        remains = responses * steering(scale * positions, knots).conj()
        return float(np.linalg.eigvalsh(remains.T @ remains.conj())[-1])

    scale = max([*SCALES, *-SCALES], key=likeness)
    remains = _in_phase(knots, responses * steering(scale * positions, knots).conj())
    grid = fold_to_front(GRID) if data.front_end.array.is_line else GRID
    smooth, variances = _regress(knots, remains, grid)
    gaps = abs(wrap(grid[:, None] - knots)).min(axis=1)
    return Calibration(
        Coverage.of(positions),
        noise,
        smooth * steering(scale * positions, grid),
        np.clip(variances + scatter, LEAST_MISFIT, 1),
        WIDENING * np.maximum(gaps - NEAR, 0),
        summary={"scale": float(scale)},
    )


def _gather(azimuths: np.ndarray, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Each small span's azimuth and unit response, in order from the widest gap, and the usual scatter about them."""
    _, places, counts = np.unique(np.rint(azimuths / KNOT), return_inverse=True, return_counts=True)
    projectors = np.zeros((len(counts), *vectors.shape[1:] * 2), complex)
    np.add.at(projectors, places, outer(vectors))
    shares, responses = np.linalg.eigh(projectors / counts[:, None, None])
    knots = np.bincount(places, azimuths) / counts
    order = np.roll(np.arange(len(knots)), -np.diff(knots, prepend=knots[-1] - math.tau).argmax())
    return knots[order], responses[order, :, -1], float(np.median(1 - shares[:, -1]))


def _in_phase(knots: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """An eigenvector's phase is arbitrary, so each is turned to agree with the one before."""
    turns = np.angle((responses * np.roll(responses, 1, axis=0).conj()).sum(axis=1))
    steps = np.diff(knots, prepend=knots[-1]) % math.tau
    # Round a whole circle the turns don't cancel. What is left over is shared out, mostly to the gaps.
    shares = steps**2 if steps[0] < np.pi / 2 else np.arange(len(knots)) == 0
    return responses * np.exp(-1j * np.cumsum(turns - wrap(turns.sum()) * shares / shares.sum()))[:, None]


def _regress(knots: np.ndarray, values: np.ndarray, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A Matern 3/2 process, with the likeliest length and nugget. Its mean (grid, M), and its variance over all M."""

    def kernel(azimuths: np.ndarray, length: float) -> np.ndarray:
        distances = 2 * abs(np.sin((azimuths[:, None] - knots) / 2)) / length
        return (1 + distances) * np.exp(-distances)

    mean, trials = values.mean(axis=0), []
    for length in LENGTHS:
        strengths, modes = np.linalg.eigh(kernel(knots, length))
        energies = (abs(modes.T @ (values - mean)) ** 2).sum(axis=1) + 1e-12
        for nugget in NUGGETS:
            size = np.mean(energies / (strengths + nugget))
            trials.append((np.log(size * (strengths + nugget)).sum(), size, length, nugget))
    _, size, length, nugget = min(trials)
    across = kernel(grid, length)
    weights = np.linalg.solve(kernel(knots, length) + nugget * np.eye(len(knots)), across.T).T
    return mean + weights @ (values - mean), size * (1 + nugget - (weights * across).sum(axis=1))


def _faults(data: Labelled, scale: float) -> list[str]:
    levels = powers(data.signals[0])
    deficits_db = -10 * np.log10(np.mean(levels / levels.max(axis=1, keepdims=True), axis=0) + 1e-12)
    faults = [
        f"Channel {channel} is {deficit_db - deficits_db.min():.0f} dB weaker than the strongest: check its antenna."
        for channel, deficit_db in enumerate(deficits_db)
        if deficit_db - deficits_db.min() > WEAK_DB
    ]
    if (channel := _clipping(data)) is not None:
        faults.append(f"Channel {channel} seems to clip: lower the gain, and record again.")
    if scale < 0:
        faults.append("The antennas seem to be cabled in mirror order. The calibration allows for it.")
    return faults


def _clipping(data: Labelled) -> int | None:
    """The channel that clips most often, if any does often. A table doesn't say, so there it goes by the level."""
    shares, levels = [frame.clipped for frame in data.frames if frame.clipped is not None], powers(data.signals[0])
    clips = (
        np.array(shares) > CLIPPED_SHARE if shares else (levels > CLIPPING_LEVELS[0]) & (levels < CLIPPING_LEVELS[1])
    )
    return int(clips.sum(axis=0).argmax()) if clips.any(axis=1).mean() > 0.1 else None
