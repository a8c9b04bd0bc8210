"""Positions from a survey's bearings, of which many may be wild, mirrored, or of other transmitters.

Crossings of random pairs are scored by how many spots agree with them. The best is refined by expectation and
maximisation, its bearings are set aside, and the search goes on among the rest.
"""

import math
from dataclasses import dataclass

import numpy as np

from deepaoa_ros.geo.earth import east_and_north, to_place, to_point
from deepaoa_ros.geo.survey import BEARING, COUNT, IMAGE, POINT, SPOT, STAMP, VARIANCE

MAX_TRANSMITTERS = 8
NUM_CROSSINGS = 160
NUM_JUDGES = 500  # rays that score them
SEARCH_SIGMA = math.radians(2)  # at least, since a crossing is only roughly in the right place
SHARES = np.array([0.05, 0.2, 0.5, 0.9])  # of spots that might agree with one transmitter
MARGIN = 2.0  # of log likelihood, over a rival that uses the same bearings
FARTHER = 3.0
LEAST_PARALLAX = 3.0
PARALLAX_PER_SPOT = 0.25  # with few spots, chance has few ways to fake any
NUM_STEPS = 12
LEAST_REPEATING = 0.15  # of a spot's variance, which no number of bearings averages away
MAX_SCALE = 4.0
MAX_RANGE_M = 500e3
REACH_95 = math.sqrt(5.991)

ONE_SPOT = "All the bearings were taken from one spot: move across the line to the transmitter, or add a station."
PARALLEL = "The bearings are too nearly parallel to fix a position: move across the line to the transmitter."
SCATTERED = "The bearings don't agree on any position."
AMBIGUOUS = "Two positions fit equally well, as with a line array's mirror image: turn the array, or add a station."


@dataclass(frozen=True, eq=False)
class Position:
    latitude_deg: float
    longitude_deg: float
    covariance: np.ndarray  # east and north, square metres
    num_bearings: int
    last_heard_ns: int

    def ellipse(self) -> tuple[float, float, float]:
        """The 95% ellipse's half axes in metres, and the longer one's compass bearing."""
        variances, axes = np.linalg.eigh(self.covariance)
        minor_m, major_m = REACH_95 * np.sqrt(np.maximum(variances, 0))
        return float(major_m), float(minor_m), math.atan2(*axes[:, 1]) % math.pi


class Rays:
    """One for each row of a survey's table, and another for its mirror image."""

    def __init__(self, table: np.ndarray) -> None:
        self.table, has_image = table, np.isfinite(table[:, IMAGE])
        self.rows = np.arange(len(table)).repeat(1 + has_image)
        is_image = np.diff(self.rows, prepend=-1) == 0
        rays, self.priors = table[self.rows], 1 / (1 + has_image[self.rows])
        bearings, self.points = np.where(is_image, rays[:, IMAGE], rays[:, BEARING])[:, None], rays[:, POINT]
        east, north = east_and_north(self.points).swapaxes(0, 1)
        self.ahead = east * np.sin(bearings) + north * np.cos(bearings)
        self.right = east * np.cos(bearings) - north * np.sin(bearings)
        self.offsets = (self.right * self.points).sum(axis=1), (self.ahead * self.points).sum(axis=1)
        self.counts, self.variances = rays[:, COUNT], rays[:, VARIANCE]
        self.spots = np.cumsum(np.diff(rays[:, SPOT], prepend=-1) != 0) - 1
        self.num_spots = int(self.spots[-1]) + 1
        self.shares = self.counts * self.priors / np.bincount(self.spots, self.counts * self.priors)[self.spots]

    def sides(self, targets: np.ndarray, chosen: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """How far to the right of each ray, and how far along it, targets (..., 3) are: each (..., rays)."""
        right_m, ahead_m = (offset[chosen] for offset in self.offsets)
        return targets @ self.right[chosen].T - right_m, targets @ self.ahead[chosen].T - ahead_m

    def crossings(self, rng: np.random.Generator) -> np.ndarray:
        chances = self.shares / self.shares.sum()
        first, second = rng.choice(len(chances), (2, 6 * NUM_CROSSINGS), p=chances)
        across_m = ((self.points[second] - self.points[first]) * self.right[second]).sum(axis=1)
        along_m = across_m / ((self.ahead[first] * self.right[second]).sum(axis=1) + 1e-12)
        targets = self.points[first] + along_m[:, None] * self.ahead[first]
        is_ahead = ((targets - self.points[second]) * self.ahead[second]).sum(axis=1) > 1
        return targets[is_ahead & (self.spots[first] != self.spots[second]) & (along_m > 1) & (along_m < MAX_RANGE_M)][
            :NUM_CROSSINGS
        ]

    def evidence(self, targets: np.ndarray, sigmas: np.ndarray, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """For each of SHARES, target and spot: how much likelier than chance the spot's bearings are, as a log."""
        errors = np.arctan2(*(side.astype(np.float32) for side in self.sides(targets, chosen)))
        starts = np.flatnonzero(np.diff(self.spots[chosen], prepend=-1))
        odds = np.add.reduceat(
            _odds(errors, sigmas[chosen].astype(np.float32)) * self.shares[chosen].astype(np.float32), starts, axis=1
        )
        return np.log1p(SHARES[:, None, None].astype(np.float32) * (odds - 1))


@dataclass(frozen=True, eq=False)
class Fit:
    target: np.ndarray
    information: np.ndarray
    chances: np.ndarray  # for each row of the table, that it is of this transmitter
    range_m: float
    score: float
    beyond_chance: float  # the score without the two spots that any crossing has
    parallax: float  # how much the score falls if the target is moved well away from the stations


def locate(table: np.ndarray, least_scale: float = 1.0) -> tuple[list[Position], str]:
    """Positions, best first, or else the reason that there is none.

    Stated deviations are widened if the bearings scatter more, and narrowed as far as `least_scale` if less.
    """
    positions, rng, reason = list[Position](), np.random.default_rng(0), ONE_SPOT
    while len(positions) < MAX_TRANSMITTERS and len(table) and table[0, SPOT] != table[-1, SPOT]:
        rays = Rays(table)
        fit = _search(rays, rng, least_scale, 2 * math.log(rays.num_spots / 2) + MARGIN * bool(positions))
        if isinstance(fit, str):
            reason = fit
            break
        own = fit.chances > 0.5
        count, last_ns = int(table[own, COUNT].sum()), int(table[own, STAMP].max())
        positions.append(Position(*to_place(fit.target), np.linalg.inv(fit.information), count, last_ns))
        table = table[fit.chances < 0.05]
    return sorted(positions, key=lambda position: -position.num_bearings), "" if positions else reason


def _search(rays: Rays, rng: np.random.Generator, least_scale: float, threshold: float) -> Fit | str:
    if not len(targets := rays.crossings(rng)):
        return PARALLEL
    share = min(1, max(NUM_JUDGES / len(rays.rows), 16 / rays.num_spots))
    judges = np.flatnonzero(rng.permutation(rays.num_spots)[rays.spots] < share * rays.num_spots)
    scores = rays.evidence(targets, np.maximum(np.sqrt(rays.variances), SEARCH_SIGMA), judges).sum(axis=2).max(axis=0)
    if scores.max() < threshold / 2:
        return SCATTERED
    fit = _refine(rays, targets[scores.argmax()], least_scale)
    if fit.beyond_chance < threshold - 1e-3 or not (fit.chances > 0.5).any():
        return SCATTERED
    least = min(LEAST_PARALLAX, PARALLAX_PER_SPOT * rays.num_spots)
    if fit.parallax < least or not np.linalg.eigvalsh(fit.information)[0] > fit.range_m**-2:
        return PARALLEL

    def distances(others: np.ndarray) -> np.ndarray:
        """In the fit's standard deviations, and at least a tenth of the range away."""
        offsets = (others - fit.target) @ east_and_north(fit.target).T
        is_far = np.linalg.norm(offsets, axis=-1) > 0.1 * fit.range_m
        return is_far * np.sqrt(((offsets @ fit.information) * offsets).sum(axis=-1))

    rivals = np.where(distances(targets) > 2 * REACH_95, scores, -np.inf)
    if rivals.max() > 0.6 * scores.max():
        rival = _refine(rays, targets[rivals.argmax()], least_scale)
        overlap = (fit.chances * rival.chances) @ rays.table[:, COUNT] / (fit.chances @ rays.table[:, COUNT])
        # Along a straight road, mirror images differ only by luck, which grows with the number of spots.
        if distances(rival.target) > 2 * REACH_95 and overlap > 0.3 and rival.score > 0.9 * fit.score - MARGIN:
            return AMBIGUOUS
    return fit


def _refine(rays: Rays, target: np.ndarray, least_scale: float) -> Fit:
    share, scale = 0.5, 1.0
    for step in range(NUM_STEPS):
        target = np.array(to_point(*to_place(target)))
        axes, (right_m, ahead_m) = east_and_north(target), rays.sides(target)
        errors, squares_m2 = np.arctan2(right_m, ahead_m), right_m**2 + ahead_m**2 + 1
        variances = scale**2 * rays.variances
        odds = share * rays.priors * _odds(errors, np.sqrt(np.maximum(variances, (SEARCH_SIGMA / 2**step) ** 2)))
        chances = odds / (np.bincount(rays.rows, odds)[rays.rows] + 1 - share)
        counts = chances * rays.counts + 1e-12
        totals = np.bincount(rays.spots, counts)
        repeating = _repeating_share(rays.spots, counts, totals, errors / np.sqrt(variances))
        weights = counts / (1 + np.maximum(totals - 1, 0) * repeating)[rays.spots]

        slopes = (ahead_m[:, None] * (rays.right @ axes.T) - right_m[:, None] * (rays.ahead @ axes.T)) / squares_m2[
            :, None
        ]
        weighted = slopes.T * (weights / variances)
        information, range_m = weighted @ slopes, math.sqrt(weights.sum() / (weights / squares_m2).sum())
        move = -np.linalg.solve(information + 1e-3 * np.eye(2) / range_m**2, weighted @ errors)
        target = target + move @ axes * min(1, 0.5 * range_m / (np.linalg.norm(move) + 1e-9))

        share, before = float(np.clip(chances @ (rays.shares / rays.priors) / rays.num_spots, 0.02, 0.98)), scale
        # The stated size counts as four bearings, and the position has used up two.
        scatter = (weights @ (errors**2 / rays.variances) + 4) / (max(weights.sum() - 2, 0) + 4)
        scale = float(np.clip(math.sqrt(scatter), least_scale, MAX_SCALE)) if step else 1.0
        if step > 3 and move @ information @ move < 0.01 and abs(scale / before - 1) < 0.02:
            break
    farther = target + FARTHER * (target - weights @ rays.points / weights.sum())
    here, there = rays.evidence(np.array([target, farther]), scale * np.sqrt(rays.variances)).swapaxes(0, 1)
    best = np.sort(here[likeliest := here.sum(axis=1).argmax()]).astype(float)
    parallax = best.sum() - there[likeliest].sum()
    return Fit(target, information, np.bincount(rays.rows, chances), range_m, best.sum(), best[:-2].sum(), parallax)


def _repeating_share(spots: np.ndarray, counts: np.ndarray, totals: np.ndarray, errors: np.ndarray) -> float:
    """Whatever part of the stated variance doesn't show as scatter within a spot must be repeating there."""
    within = counts @ (errors - (np.bincount(spots, counts * errors) / totals)[spots]) ** 2
    return max(1 - within / (np.maximum(totals - 1, 0).sum() + 1), LEAST_REPEATING)


def _odds(errors: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    """A normal density over a uniform one."""
    return np.exp(-0.5 * np.minimum((errors / sigmas) ** 2, 100)) * (math.sqrt(math.tau) / sigmas)
