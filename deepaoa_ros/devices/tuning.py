"""What an RTL-SDR's tuner can do, and where to tune it for a set of channels."""

import numpy as np

from deepaoa_ros.devices.source import Request
from deepaoa_ros.dsp.frames import PAPER_BANDWIDTH_HZ
from deepaoa_ros.errors import InputError

RANGE_HZ = 24e6, 1766e6
USABLE_SHARE = 0.42  # of the sample rate, each side: beyond it the radio's filter droops and aliases
CLEAR_OF_DC_HZ = 250e3
STEP_HZ = 1e3


def covers(centre_hz: float, request: Request, rate_hz: float) -> bool:
    """Whether a band already tuned holds the channels, with its DC spike in none of them."""
    distances_hz, half_hz = abs(np.array(request.frequencies_hz) - centre_hz), _bandwidth(request) / 2
    return bool(half_hz < distances_hz.min() and distances_hz.max() + half_hz <= USABLE_SHARE * rate_hz)


def choose_centre(request: Request, rate_hz: float) -> float:
    """The band's centre: well clear of every channel if it can be, and otherwise as near them as it may be."""
    frequencies_hz, bandwidth_hz = np.array(request.frequencies_hz), _bandwidth(request)
    for frequency_hz in frequencies_hz:
        if not RANGE_HZ[0] <= frequency_hz <= RANGE_HZ[1]:
            raise InputError(f"frequency must be from 24e6 to 1766e6 on this radio, not {frequency_hz:g}.")
    if bandwidth_hz > rate_hz / 3:
        raise InputError(f"bandwidth must be at most {rate_hz / 3:.0f}, a third of the sample rate, on this radio.")
    reach_hz = USABLE_SHARE * rate_hz - bandwidth_hz / 2
    low_hz, high_hz = frequencies_hz.max() - reach_hz, frequencies_hz.min() + reach_hz
    low_hz, high_hz = max(low_hz, RANGE_HZ[0]), min(high_hz, RANGE_HZ[1])
    centres_hz = np.arange(np.ceil(low_hz / STEP_HZ), high_hz // STEP_HZ + 1) * STEP_HZ
    if not len(centres_hz):
        raise InputError(
            f"The channels' centres span {np.ptp(frequencies_hz) / 1e3:g} kHz, and this radio takes in "
            f"{2 * reach_hz / 1e3:.0f} kHz of them at this sample_rate."
        )
    distances_hz = abs(centres_hz[:, None] - frequencies_hz)
    clearance_hz = np.minimum(distances_hz.min(axis=1), max(bandwidth_hz, CLEAR_OF_DC_HZ))
    return float(centres_hz[np.lexsort([distances_hz.max(axis=1), -clearance_hz])[0]])


def _bandwidth(request: Request) -> float:
    return request.bandwidth_hz or PAPER_BANDWIDTH_HZ
