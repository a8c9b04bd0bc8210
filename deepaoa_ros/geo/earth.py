"""Places on the WGS 84 ellipsoid as Earth-centred points, in which neither a pole nor the date line is special."""

import math

import numpy as np
from geographiclib.constants import Constants

SQUARED_ECCENTRICITY = Constants.WGS84_f * (2 - Constants.WGS84_f)
POLAR_STRETCH = np.array([1, 1, 1 / (1 - SQUARED_ECCENTRICITY)])


def to_point(latitude_deg: float, longitude_deg: float) -> tuple[float, float, float]:
    latitude, longitude = math.radians(latitude_deg), math.radians(longitude_deg)
    radius_m = Constants.WGS84_a / math.sqrt(1 - SQUARED_ECCENTRICITY * math.sin(latitude) ** 2)
    across_m, up_m = radius_m * math.cos(latitude), radius_m * (1 - SQUARED_ECCENTRICITY) * math.sin(latitude)
    return across_m * math.cos(longitude), across_m * math.sin(longitude), up_m


def to_place(point: np.ndarray) -> tuple[float, float]:
    """Latitude and longitude in degrees, of a point on or near the surface."""
    x, y, z = point * POLAR_STRETCH
    return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))


def east_and_north(points: np.ndarray) -> np.ndarray:
    """Unit vectors (..., 2, 3) at points (..., 3)."""
    up = points * POLAR_STRETCH
    (x, y, z), across = np.moveaxis(up, -1, 0), np.hypot(up[..., 0], up[..., 1]) + 1e-9
    east = np.stack([-y, x, 0 * x], axis=-1) / across[..., None]
    north = np.stack([-z * x / across, -z * y / across, across], axis=-1) / np.hypot(across, z)[..., None]
    return np.stack([east, north], axis=-2)


class Plan:
    """Metres east and north of an origin, for drawing."""

    def __init__(self, latitude_deg: float, longitude_deg: float) -> None:
        self._origin = np.array(to_point(latitude_deg, longitude_deg))
        self._axes = east_and_north(self._origin)

    def __call__(self, latitude_deg: float, longitude_deg: float) -> list[float]:
        return (self._axes @ (to_point(latitude_deg, longitude_deg) - self._origin)).tolist()
