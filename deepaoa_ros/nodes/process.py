"""How BLAS, the allocator and DDS are set up in a node's process."""

import ctypes
import os
import random
from pathlib import Path

from threadpoolctl import threadpool_limits

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # glibc's
KEPT_BYTES = 8 * 2**20
PORT_OFFSETS = range(51, 191, 2)  # odd, as RTPS's data ports are, and within the domain's 250


def prepare_process() -> None:
    threadpool_limits(1, "blas")  # on matrices this small, more threads only burn CPU
    # Each frame's memory would go back to the kernel and be faulted in again, for a quarter of the detector's time.
    for option in M_TRIM_THRESHOLD, M_MMAP_THRESHOLD:
        ctypes.CDLL(None).mallopt(option, KEPT_BYTES)
    os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(Path(__file__).with_name("fastdds.xml")))
    os.environ["DEEPAOA_PORT_OFFSET"] = str(random.choice(PORT_OFFSETS))
