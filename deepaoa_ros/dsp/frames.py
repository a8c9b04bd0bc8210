"""What flows from stage to stage. M is the number of elements, and stamps are the time of the first sample."""

import math
from dataclasses import dataclass

import numpy as np

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.kernels.matrices import mean_of

NUM_WINDOWS = 8
PAPER_BANDWIDTH_HZ = 125e3

# Once glibc has freed a block this large, it keeps smaller ones for reuse: see mallopt(3). Otherwise each frame's
# memory may go back to the kernel and be faulted in again, which takes up to a third of the time.
np.empty(2**23, np.uint8)


@dataclass(frozen=True)
class Tuning:
    """The band that a radio takes in."""

    frequency_hz: float
    sample_rate_hz: float
    gain_db: float | None = None


@dataclass(frozen=True)
class FrontEnd:
    """The antennas, radio and channel filter behind a measurement."""

    array: Array
    frequency_hz: float
    bandwidth_hz: float = PAPER_BANDWIDTH_HZ
    sample_rate_hz: float | None = None
    tuning: Tuning | None = None
    source: str = ""

    @property
    def positions(self) -> np.ndarray:
        """The elements' positions in wavelengths, (M, 2)."""
        return self.array.in_wavelengths(self.frequency_hz)


@dataclass(frozen=True, eq=False)
class Correction:
    """What makes a radio's tuners alike, once their samples are lined up to the nearest whole one."""

    delays: np.ndarray  # (M,): how late each still is, in samples, from -0.5 to 0.5
    gains: np.ndarray  # (M,) complex: to multiply each by


@dataclass(frozen=True, eq=False)
class Block:
    """Any length of a radio's raw output."""

    stamp_ns: int
    tuning: Tuning
    samples: np.ndarray  # (time, M, I and Q): uint8, int8, int16 or float32
    follows_gap: bool = False
    correction: Correction | None = None


@dataclass(frozen=True, eq=False)
class IqFrame:
    """Coherent samples of one channel, filtered and mixed to zero. The converter's full scale is 1."""

    stamp_ns: int
    sequence: int
    front_end: FrontEnd
    samples: np.ndarray  # (M, N) complex64
    independent_samples: float
    band_covariance: np.ndarray | None = None  # (M, M), of the whole band before filtering
    clipped: np.ndarray | None = None  # (M,), the share of raw samples at the converter's limit

    @property
    def duration_ns(self) -> int:
        rate_hz = self.front_end.sample_rate_hz
        return round(self.samples.shape[1] * 1e9 / rate_hz) if rate_hz else 0


@dataclass(frozen=True, eq=False)
class Noise:
    """The covariance of the receiver's noise, and the independent samples it was learned from."""

    covariance: np.ndarray
    samples: float


@dataclass(frozen=True, eq=False)
class Covariance:
    """One frame's spatial covariances, with the detector's verdict once it has given one."""

    stamp_ns: int
    sequence: int
    duration_ns: int
    front_end: FrontEnd
    windows: np.ndarray  # (W, M, M) complex
    independent_samples: float
    active: np.ndarray  # (W,) bool: the windows that hold a signal
    noise: Noise | None = None
    clipped: np.ndarray | None = None

    @property
    def detected(self) -> bool:
        return bool(np.count_nonzero(self.active))

    def judged(self, active: np.ndarray, noise: Noise | None = None) -> "Covariance":
        """A copy with a detector's verdict. `dataclasses.replace` takes several times as long."""
        measured = self.stamp_ns, self.sequence, self.duration_ns, self.front_end, self.windows
        return Covariance(*measured, self.independent_samples, active, noise, self.clipped)

    def signal(self) -> tuple[np.ndarray, float]:
        """The covariance of the active windows, and the independent samples in them."""
        share = np.count_nonzero(self.active) / len(self.windows)
        return mean_of(self.windows, self.active), self.independent_samples * share


@dataclass(frozen=True, eq=False)
class Sweep:
    """Power readings, each (N,), from one turn of a directional antenna. Silence leaves a gap."""

    azimuths: np.ndarray
    power_db: np.ndarray
    times_s: np.ndarray | None = None  # after the stamp
    stamp_ns: int = 0
    sequence: int = 0
    duration_ns: int = 0
    frequency_hz: float = math.nan
    bandwidth_hz: float = math.nan
    noise_db: float = math.nan
