"""Turns a radio's blocks, of any length, into stamped frames of each channel."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from deepaoa_ros.dsp.array import Array, ArrayOptions
from deepaoa_ros.dsp.channel_filter import BandProbe, ChannelFilter
from deepaoa_ros.dsp.frames import NUM_WINDOWS, PAPER_BANDWIDTH_HZ, Block, Correction, FrontEnd, IqFrame, Tuning
from deepaoa_ros.errors import InputError

WINDOW_S = 0.008
MIN_WINDOW_SAMPLES = 32
MAX_FRAME_BYTES = 256 * 1024  # default DDS settings handle larger messages badly
MAX_DECIMATION = 20_000
MAX_CHANNELS = 16


class Channelizer:
    """A streaming channel filter. It restarts after a gap or a retune, so that no frame spans one.

    With no frequency it takes the middle of the band; with no bandwidth, 125 kHz or the whole band if narrower.
    """

    def __init__(
        self,
        array: ArrayOptions,
        frequencies_hz: Sequence[float] = (),
        bandwidth_hz: float | None = None,
        *,
        recorded_array: Array | None = None,
        source: str = "",
    ) -> None:
        self._array, self._recorded_array = array, recorded_array
        self._bandwidth_hz, self._source = bandwidth_hz, source
        self.frequencies_hz = frequencies_hz  # may be changed between blocks
        # One moment's frames are dropped unless this passes them. They take no number, so don't count as lost.
        self.accept: Callable[[Sequence[IqFrame]], bool] = lambda _: True
        self._setup: object = None
        self._pending: list[np.ndarray] = []
        self._sequences: Counter[float] = Counter()
        self._position = 0  # of the first pending sample
        self._clock = (0, 0)  # a position, and its stamp

    def push(self, block: Block) -> Iterator[IqFrame]:
        """The frames that this block completes. Each is cut when it is asked for, so that it is still in the cache."""
        setup = block.tuning, block.correction, block.samples.shape[1], self.frequencies_hz
        if block.follows_gap or setup != self._setup:
            yield from self.flush()
        if setup != self._setup:
            self._configure(block.tuning, block.correction, block.samples.shape[1])
            self._setup = setup
        self._clock = (self._position + sum(map(len, self._pending)), block.stamp_ns)
        self._pending.append(block.samples)
        while self._whole_windows() >= self._window_samples:
            yield from self._cut(self._window_samples)

    @property
    def shortfall(self) -> int:
        """How many more samples complete a frame, or 0 before the first block."""
        if self._setup is None:
            return 0
        whole = self._window_samples * NUM_WINDOWS * self._filter.decimation + self._filter.overlap
        return whole - sum(map(len, self._pending))

    def flush(self) -> list[IqFrame]:
        """A last, shorter frame, if enough samples are left for one."""
        frames = []
        if self._pending and self._whole_windows() >= MIN_WINDOW_SAMPLES:
            frames = self._cut(self._whole_windows())
        self._pending = []
        return frames

    def _configure(self, tuning: Tuning, correction: Correction | None, num_elements: int) -> None:
        rate_hz, frequencies_hz = tuning.sample_rate_hz, self.frequencies_hz or [tuning.frequency_hz]
        bandwidth_hz = check_channels(frequencies_hz, self._bandwidth_hz, tuning)
        offsets_hz = [frequency_hz - tuning.frequency_hz for frequency_hz in frequencies_hz]
        self._filter = ChannelFilter(rate_hz, bandwidth_hz, offsets_hz, correction)
        self._probe = BandProbe(num_elements, correction)
        self._rate_hz, channel_rate_hz = rate_hz, rate_hz / self._filter.decimation
        self._front_ends = [
            FrontEnd(
                self._array.resolve(num_elements, frequency_hz, self._recorded_array),
                frequency_hz,
                bandwidth_hz,
                channel_rate_hz,
                tuning,
                self._source,
            )
            for frequency_hz in frequencies_hz
        ]
        largest = MAX_FRAME_BYTES // (NUM_WINDOWS * num_elements * np.dtype(np.complex64).itemsize)
        self._window_samples = max(MIN_WINDOW_SAMPLES, min(int(WINDOW_S * channel_rate_hz), largest))

    def _whole_windows(self) -> int:
        """How long each of a frame's windows could be, with the samples pending."""
        return (sum(map(len, self._pending)) - self._filter.overlap) // (self._filter.decimation * NUM_WINDOWS)

    def _cut(self, window_samples: int) -> list[IqFrame]:
        advance = window_samples * NUM_WINDOWS * self._filter.decimation
        head, _ = _split(self._pending, advance + self._filter.overlap)
        raw = head[0] if len(head) == 1 else np.concatenate(head)
        # An output belongs to the time of the filter's middle tap.
        since_clock = self._position - self._clock[0] + (len(self._filter.taps) - 1) / 2
        stamp_ns = self._clock[1] + round(since_clock * 1e9 / self._rate_hz)
        with np.errstate(invalid="ignore", over="ignore"):  # the detector counts and drops frames that aren't finite
            channels = self._filter.apply(raw, self._position)
        band_covariance, clipped = self._probe.measure(raw)
        self._pending, self._position = _split(self._pending, advance)[1], self._position + advance

        independent = channels.shape[2] * self._filter.independent_share
        frames = [
            IqFrame(stamp_ns, self._sequences[end.frequency_hz], end, samples, independent, band_covariance, clipped)
            for end, samples in zip(self._front_ends, channels, strict=True)
        ]
        if not self.accept(frames):
            return []
        self._sequences.update(end.frequency_hz for end in self._front_ends)
        return frames


def _split(pieces: list[np.ndarray], count: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The first so many samples and the rest, with nothing copied."""
    head, tail = [], []
    for piece in pieces:
        head.append(piece[:count])
        tail.append(piece[count:])
        count = max(0, count - len(piece))
    return [piece for piece in head if len(piece)], [piece for piece in tail if len(piece)]


def check_channels(frequencies_hz: Sequence[float], bandwidth_hz: float | None, tuning: Tuning) -> float:
    """Refuse channels that the band doesn't hold, and return their width."""
    bandwidth_hz = bandwidth_hz or min(PAPER_BANDWIDTH_HZ, tuning.sample_rate_hz)
    if len(frequencies_hz) > MAX_CHANNELS:
        raise InputError(f"At most {MAX_CHANNELS} channels can be watched at once, not {len(frequencies_hz)}.")
    for frequency_hz in frequencies_hz:
        if abs(frequency_hz - tuning.frequency_hz) + bandwidth_hz / 2 > tuning.sample_rate_hz / 2:
            low, high = ((tuning.frequency_hz + side * tuning.sample_rate_hz / 2) / 1e6 for side in (-1, 1))
            raise InputError(
                f"A channel {bandwidth_hz / 1e3:g} kHz wide at {frequency_hz / 1e6:.9g} MHz "
                f"doesn't fit in the band received, {low:.9g} to {high:.9g} MHz."
            )
    if bandwidth_hz * MAX_DECIMATION < tuning.sample_rate_hz:
        raise InputError(f"The bandwidth must be at least {tuning.sample_rate_hz / MAX_DECIMATION:g} Hz at this rate.")
    return bandwidth_hz
