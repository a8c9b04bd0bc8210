"""The IQ simulator: a scene, heard by an array and a coherent receiver."""

import math

import numpy as np

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.channel_filter import SCALES
from deepaoa_ros.dsp.frames import PAPER_BANDWIDTH_HZ, Tuning
from deepaoa_ros.errors import InputError
from deepaoa_ros.kernels.sources import steering
from deepaoa_ros.sim import waveforms
from deepaoa_ros.sim.faults import draw_noise, draw_response
from deepaoa_ros.sim.scene import Scene, Transmitter

STILL_SAMPLES = 512  # a moving source is held still for this many


def quantise(samples: np.ndarray, dtype: str) -> np.ndarray:
    """Complex64 samples as a converter gives them, (..., 2): rounded, and clipped at full scale."""
    pairs = samples.view(np.float32).reshape(*samples.shape, 2)
    if dtype == "float32":
        return pairs
    (zero, full_scale), limits = SCALES[np.dtype(dtype).type], np.iinfo(dtype)
    return np.clip(np.rint(pairs * np.float32(full_scale) + np.float32(zero)), limits.min, limits.max).astype(dtype)


class SimulatedRadio:
    """Gives the scene's samples in order. The receiver's faults are drawn once, from `rng`."""

    def __init__(self, scene: Scene, array: Array, frequency_hz: float, rng: np.random.Generator) -> None:
        self.scene, self.array, self.frequency_hz, self._rng = scene, array, frequency_hz, rng
        receiver = scene.receiver
        self.tuning = Tuning(frequency_hz + receiver.tuning_offset_hz, receiver.sample_rate_hz)
        self.position = 0
        if len(receiver.gains_db) > len(array):
            raise InputError(f"The scene has gains for {len(receiver.gains_db)} channels, and the array {len(array)}.")
        gains = 10 ** (np.pad(receiver.gains_db, (0, len(array) - len(receiver.gains_db))) / 20)
        gains = gains[:, None] * 10 ** (receiver.noise_dbfs / 20)

        positions = array.in_wavelengths(frequency_hz)[None]
        response = draw_response(rng, positions, receiver.gain_error_db, receiver.phase_error_deg, receiver.coupling)
        self._response = gains * response[0] * math.sqrt(PAPER_BANDWIDTH_HZ / receiver.sample_rate_hz)
        noise = draw_noise(rng, 1, len(array), receiver.noise_spread_db, receiver.noise_correlation)
        self._noise_mixing = (gains * np.linalg.cholesky(noise[0])).T.astype(np.complex64)
        self._dc = waveforms.phasor(rng.random(len(array))) * np.float32(10 ** (receiver.dc_dbfs / 20))
        self._waveforms = [self._make_waveform(transmitter) for transmitter in scene.transmitters]

    def read(self, num_samples: int) -> np.ndarray:
        """The next samples, complex64 (time, M), before the converter."""
        rate_hz, first = self.tuning.sample_rate_hz, self.position
        self.position += num_samples
        samples = waveforms.complex_normal(self._rng, num_samples, len(self.array)) @ self._noise_mixing
        samples += self._dc
        for transmitter, waveform in zip(self.scene.transmitters, self._waveforms, strict=True):
            for start_s, stop_s in transmitter.bursts(first / rate_hz, self.position / rate_hz):
                begin, end = (math.ceil(np.clip(t * rate_hz, first, self.position)) for t in (start_s, stop_s))
                time_s = np.arange(begin, end) / rate_hz
                offset_hz = self.frequency_hz + transmitter.offset_hz - self.tuning.frequency_hz
                signal = waveform(time_s, time_s - start_s) * waveforms.phasor(offset_hz * time_s)
                signatures = self._signatures(transmitter, time_s[::STILL_SAMPLES]).repeat(STILL_SAMPLES, axis=0)
                samples[begin - first : end - first] += signal[:, None] * signatures[: len(signal)]
        return samples

    def _signatures(self, transmitter: Transmitter, time_s: np.ndarray) -> np.ndarray:
        positions = self.array.in_wavelengths(self.frequency_hz + transmitter.offset_hz)
        field = steering(positions, transmitter.azimuth(time_s))
        for echo in transmitter.reflections:
            gain = 10 ** (echo.gain_db / 20) * np.exp(1j * np.radians(echo.phase_deg))
            field += gain * steering(positions, np.radians(echo.azimuth_deg))
        return (field @ self._response.T * 10 ** (transmitter.snr_db / 20)).astype(np.complex64)

    def _make_waveform(self, transmitter: Transmitter) -> waveforms.Waveform:
        rate_hz, width_hz = self.tuning.sample_rate_hz, transmitter.bandwidth_hz * (transmitter.signal != "carrier")
        if abs(transmitter.offset_hz - self.scene.receiver.tuning_offset_hz) + width_hz / 2 > rate_hz / 2:
            raise InputError(f"The {transmitter.signal} signal doesn't fit in a band {rate_hz / 1e3:g} kHz wide.")
        if transmitter.signal == "lora":
            return waveforms.lora(self._rng, width_hz, transmitter.spreading_factor)
        if transmitter.signal == "fm":
            return waveforms.fm(self._rng, width_hz)
        if transmitter.signal == "noise":
            return waveforms.noise_like(self._rng, width_hz, rate_hz)
        return waveforms.carrier()
