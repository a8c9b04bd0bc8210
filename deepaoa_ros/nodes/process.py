"""How BLAS and DDS are set up in a node's process."""

import os
import random
from pathlib import Path

from threadpoolctl import threadpool_limits

PORT_OFFSETS = range(51, 191, 2)  # odd, as RTPS's data ports are, and within the domain's 250


def prepare_process() -> None:
    threadpool_limits(1, "blas")  # on matrices this small, more threads only burn CPU
    os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(Path(__file__).with_name("fastdds.xml")))
    os.environ["DEEPAOA_PORT_OFFSET"] = str(random.choice(PORT_OFFSETS))
