"""Baseband signals of unit power. Each is a function of time alone, so blocks of any length join up."""

from collections.abc import Callable

import numpy as np

# From the time since the start and the time since this burst began, in seconds, to complex64 samples.
type Waveform = Callable[[np.ndarray, np.ndarray], np.ndarray]

PREAMBLE_SYMBOLS = 8
NOISE_TABLE_SAMPLES = 2**19


def phasor(turns: np.ndarray) -> np.ndarray:
    """exp(2 pi j turns) as complex64. Whole turns go first, in double precision."""
    radians = (turns - np.rint(turns)).astype(np.float32) * np.float32(2 * np.pi)
    return np.stack([np.cos(radians), np.sin(radians)], axis=-1).view(np.complex64)[..., 0]


def complex_normal(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Circular Gaussian numbers of unit power, as complex64."""
    return (rng.standard_normal((*shape, 2), np.float32) * np.float32(0.5**0.5)).view(np.complex64)[..., 0]


def carrier() -> Waveform:
    return lambda time_s, burst_s: np.ones(len(time_s), np.complex64)


def lora(rng: np.random.Generator, bandwidth_hz: float, spreading_factor: int) -> Waveform:
    """Phase-continuous chirps: plain ones as a preamble, then random symbols."""
    num_chips = 2**spreading_factor
    symbols = rng.integers(num_chips, size=4096)
    symbols[:PREAMBLE_SYMBOLS] = 0

    def waveform(time_s: np.ndarray, burst_s: np.ndarray) -> np.ndarray:
        elapsed = burst_s * (bandwidth_hz / num_chips)
        index = elapsed.astype(np.int64)
        chips, shift = (elapsed - index) * num_chips, symbols.take(index, mode="wrap")
        past_edge = np.maximum(chips + shift - num_chips, 0)  # where the chirp has wrapped to the channel's foot
        return phasor(chips * ((chips / 2 + shift) / num_chips - 0.5) - past_edge)

    return waveform


def fm(rng: np.random.Generator, bandwidth_hz: float) -> Waveform:
    """Three tones, with the deviation that fills the bandwidth by Carson's rule."""
    tones_hz = rng.uniform(0.02, 0.1, (3, 1)) * bandwidth_hz
    phases = rng.random((3, 1))
    swings = (bandwidth_hz / 2 - tones_hz.max()) / 3 / (2 * np.pi * tones_hz[:, 0])
    return lambda time_s, burst_s: phasor(swings @ phasor(tones_hz * time_s + phases).imag)


def noise_like(rng: np.random.Generator, bandwidth_hz: float, sample_rate_hz: float) -> Waveform:
    """Gaussian and flat across the bandwidth, as OFDM is."""
    inside = abs(np.fft.fftfreq(NOISE_TABLE_SAMPLES, 1 / sample_rate_hz)) <= bandwidth_hz / 2
    table = np.fft.ifft(complex_normal(rng, NOISE_TABLE_SAMPLES) * inside)
    table = (table / np.sqrt(np.mean(abs(table) ** 2))).astype(np.complex64)
    return lambda time_s, burst_s: table.take(np.rint(time_s * sample_rate_hz).astype(np.int64), mode="wrap")
