"""Bearings of a transmitter from a moving station, worked out with `earth` and not with the product."""

import numpy as np
from earth import compass_deg, east_north, moved

from deepaoa_ros.geo.locator import Locator
from deepaoa_ros.geo.pose import Fix
from deepaoa_ros.geo.survey import Sighting


def road(origin, count=300):
    """3 km eastwards, 1 km south of the origin."""
    return [moved(origin, east_m, -1000) for east_m in np.linspace(-1500, 1500, count)]


def noisy(rng, bearings_deg, noise_deg=4, wild=0.3):
    size = len(bearings_deg)
    return np.where(rng.random(size) < wild, rng.uniform(0, 360, size), bearings_deg + rng.normal(0, noise_deg, size))


def bearings_to(target, places):
    return np.array([compass_deg(place, target) for place in places])


def located(places, bearings_deg, sigma_deg=4, images_deg=None, locator=None):
    locator = locator or Locator()
    images_deg = np.full(len(places), np.nan) if images_deg is None else images_deg
    for place, bearing, image in zip(places, np.radians(bearings_deg), np.radians(images_deg), strict=True):
        locator.add(Sighting(Fix(0, *place, 2.5), bearing, np.radians(sigma_deg), image))
    return [transmitter.position for transmitter in locator.update()], locator.reason


def miss(position, target):
    """Metres, and whether the target is in the 95% ellipse."""
    offset = east_north((position.latitude_deg, position.longitude_deg), target)
    return np.linalg.norm(offset), offset @ np.linalg.solve(position.covariance, offset) < 5.991


def least_squares_m(target, places, bearings_deg):
    normals = np.column_stack([np.cos(np.radians(bearings_deg)), -np.sin(np.radians(bearings_deg))])
    points = np.array([east_north(target, place) for place in places])
    return np.linalg.norm(np.linalg.lstsq(normals, (normals * points).sum(axis=1), rcond=None)[0])
