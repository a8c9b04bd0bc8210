"""A KrakenSDR or KerberosSDR behind librtlsdr's C interface. pyrtlsdr loads it when this folder is on the path.

Like the real thing, it lists its tuners in any order, gives each a new lag whenever its stream starts and a new phase
whenever it is tuned, drifts unless dithering was off by then, and refuses what librtlsdr refuses. The file that
RADIO_STAND_IN names describes the radio, and is read again as it changes. The noise source is shown beside it.
"""

import ctypes
import json
import os
import threading
import time
from ctypes import CFUNCTYPE, POINTER, c_int, c_ubyte, c_uint, c_void_p, py_object
from pathlib import Path
from types import SimpleNamespace

import numpy as np

PERIOD = 2**18  # of every signal, in samples, so that a delay is exact
GAINS = [0, 9, 14, 27, 37, 77, 87, 125, 144, 157, 166, 197, 207, 229, 254, 280, 297, 328, 338, 364, 372, 386, 402]
GAINS += [421, 434, 439, 445, 480, 496]
DEFAULTS = {
    "serials": ["1000", "1001", "1002", "1003", "1004"],
    "switches": True,  # whether the noise source cuts the antennas off
    "antennas": True,
    "plugged": True,
    "open_error": 0,
    "positions_m": [[0, 0.138 - 0.069 * m] for m in range(5)],
    "sources": [[868e6, 30.0, 25.0]],  # frequency, azimuth in degrees, SNR in dB at 22.9 dB of gain
    "dropped": [0] * 5,  # samples that each tuner has lost so far
    "stalled": [],
    "dead": [],
}
Callback = CFUNCTYPE(None, POINTER(c_ubyte), c_int, py_object)


class Tuner:
    def __init__(self, board, channel):
        self.board, self.channel, self.rng = board, channel, np.random.default_rng([board.seed, channel])
        self.rate, self.frequency, self.gain, self.manual, self.agc = 0, 0, 0, False, True
        self.dithering = self.drifts = True
        self.is_open = self.reading = self.cancelled = False
        self.amplitude, self.phase, self.lag, self._tables = 10 ** self.rng.uniform(-0.1, 0.1), 0.0, 0.0, {}

    def tune(self, frequency):
        if not 24e6 <= frequency <= 1766e6:
            return -1
        self.frequency, self.phase, self.drifts = frequency, self.rng.uniform(0, 2 * np.pi), self.dithering
        return 0

    def set_rate(self, rate):
        if not (225_000 < rate <= 300_000 or 900_000 < rate <= 3_200_000):
            return -22
        self.rate = rate
        return self.tune(self.frequency) if self.frequency else 0

    def table(self):
        """A period of what the converter gives, twice over."""
        state, noise_on = self.board.state, self.board.noise_on
        hears = state["antennas"] and not (noise_on and state["switches"]) and self.channel not in state["dead"]
        gain = self.gain if self.manual and not self.agc else 400 + 20 * self.channel
        key = repr([self.phase, self.lag, gain, noise_on, hears and [state["sources"], state["positions_m"]]])
        if key not in self._tables:
            bins = np.fft.fftfreq(PERIOD).astype(np.float32)
            spectrum = 5 * white(0) * noise_on
            for index, (frequency, azimuth_deg, snr_db) in enumerate(state["sources"] if hears else []):
                towards = 1e4 * np.array([np.cos(np.radians(azimuth_deg)), np.sin(np.radians(azimuth_deg))])
                path_m = np.linalg.norm(towards - state["positions_m"][self.channel])
                inside = abs(bins * self.rate + (self.frequency - frequency)) < 55e3
                spectrum += white(1 + index) * inside * (10 ** (snr_db / 20) * turn(-path_m * frequency / 299_792_458))
            spectrum = spectrum * turn(-bins * (self.lag % 1)) + white(100 + self.channel)
            level = 3 * self.amplitude * 10 ** ((gain - 229) / 200) * np.exp(1j * self.phase)
            samples = np.fft.ifft(spectrum, norm="ortho") * level + (1.2 - 0.7j)
            self._tables = dict([*self._tables.items()][-2:]) | {key: np.tile(to_bytes(samples), 2)}
        return self._tables[key]

    def read(self, callback, context, _, length):
        length = length if length and length % 512 == 0 else 262_144
        self.lag, self.reading, self.cancelled = self.rng.uniform(0, 10_000), True, False
        self.table()
        first = position = int((time.monotonic() - self.board.epoch) * self.rate) + int(self.rng.integers(2000))
        while not self.cancelled and self.board.refresh()["plugged"]:
            table, position = self.table(), position + length // 2
            # The lag is in the pipeline, so a transfer's time of arrival doesn't give it away.
            start = 2 * ((position + self.board.state["dropped"][self.channel] - int(self.lag)) % PERIOD)
            transfer = table[start : start + length]
            if self.drifts:
                drift = turn(0.2 * self.channel * (position - first) / self.rate)
                transfer = to_bytes((transfer.astype(float) - 127.5).view(complex) * drift)
            before = time.thread_time()
            time.sleep(max(0, self.board.epoch + position / self.rate - time.monotonic()))
            if self.channel not in self.board.state["stalled"]:
                callback(transfer.ctypes.data_as(POINTER(c_ubyte)), length, context)
            self.board.product_cpu += time.thread_time() - before
        self.reading = False
        return 0 if self.cancelled else -4


class Board:
    def __init__(self, path, seed=0):
        self.path, self.seed, self.epoch, self.product_cpu = Path(path), seed, time.monotonic(), 0.0
        self._lock, self._read_at = threading.Lock(), 0.0
        self.refresh()
        self.tuners = [Tuner(self, channel) for channel in range(len(self.state["serials"]))]
        self.usb_order = np.random.default_rng(seed).permutation(len(self.tuners)).tolist()
        self.set_noise(False)

    def refresh(self):
        with self._lock:
            if time.monotonic() - self._read_at > 0.02:
                self.state, self._read_at = DEFAULTS | json.loads(self.path.read_text()), time.monotonic()
        return self.state

    def set_noise(self, on):
        self.noise_on = bool(on)
        self.path.with_suffix(".noise").write_text("on" if on else "off")


def white(seed, made={}):  # noqa: B006
    if seed not in made:
        made[seed] = np.random.default_rng(seed).standard_normal(2 * PERIOD, np.float32).view(np.complex64) * 0.5**0.5
    return made[seed]


def turn(turns):
    return np.exp(2j * np.pi * turns).astype(np.complex64)


def to_bytes(samples):
    return np.clip(np.rint(samples.view(samples.real.dtype) + 127.5), 0, 255).astype(np.uint8)


board = None


def plug_in(path, seed=0):
    global board
    board = Board(path, seed)
    return board


def load_librtlsdr():
    if board is None and "RADIO_STAND_IN" in os.environ:
        plug_in(os.environ["RADIO_STAND_IN"], os.getpid())
    library = SimpleNamespace()

    def export(name, *arguments, result=c_int):
        return lambda function: setattr(library, f"rtlsdr_{name}", CFUNCTYPE(result, *arguments)(function))

    def method(name, function, *arguments, result=c_int):
        def call(handle, *values):
            tuner = board.tuners[handle - 1]
            return (function(tuner, *values) or 0) if tuner.is_open and board.refresh()["plugged"] else -4

        export(name, c_void_p, *arguments, result=result)(call)

    @export("get_device_count", result=c_uint)
    def _():
        return len(board.tuners) * board.refresh()["plugged"]

    @export("get_device_usb_strings", c_uint, c_void_p, c_void_p, c_void_p)
    def _(index, maker, product, serial):
        text = board.state["serials"][board.usb_order[index]].encode()
        ctypes.memmove(serial, text, len(text))
        return 0

    @export("open", POINTER(c_void_p), c_uint)
    def _(handle, index):
        tuner = board.tuners[board.usb_order[index]]
        if error := board.state["open_error"] or -6 * tuner.is_open:
            return error
        tuner.is_open, tuner.dithering, handle[0] = True, True, tuner.channel + 1
        return 0

    @export("close", c_void_p)
    def _(handle):
        board.tuners[handle - 1].is_open = False
        return 0

    @export("cancel_async", c_void_p)
    def _(handle):
        tuner = board.tuners[handle - 1]
        tuner.cancelled = tuner.reading
        return 0 if tuner.reading else -2

    def list_gains(_, out):
        for index, gain in enumerate(GAINS):
            out[index] = gain
        return len(GAINS)

    settings = {"tuner_gain": "gain", "tuner_gain_mode": "manual", "agc_mode": "agc", "dithering": "dithering"}
    for name, field in settings.items():
        method(f"set_{name}", lambda tuner, value, field=field: setattr(tuner, field, value), c_int)
    method("set_center_freq", Tuner.tune, c_uint)
    method("set_sample_rate", Tuner.set_rate, c_uint)
    method("get_sample_rate", lambda tuner: tuner.rate, result=c_uint)
    method("get_tuner_gains", list_gains, POINTER(c_int))
    method("set_bias_tee", lambda tuner, on: tuner.channel == 0 and board.set_noise(on), c_int)
    method("set_testmode", lambda tuner, on: 0, c_int)
    method("reset_buffer", lambda tuner: 0)
    method("read_async", Tuner.read, Callback, py_object, c_uint, c_uint)
    # pyrtlsdr binds these too, and the product has no business calling them.
    unused = """get_device_name get_index_by_serial get_center_freq set_freq_correction get_freq_correction
        get_tuner_type get_tuner_gain set_direct_sampling set_gpio_output set_gpio_input set_gpio_bit get_gpio_bit
        set_gpio_byte get_gpio_byte set_gpio_status read_sync wait_async set_xtal_freq get_xtal_freq"""
    for name in unused.split():
        export(name)(os.abort)
    return library
