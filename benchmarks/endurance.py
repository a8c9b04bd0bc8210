"""The record graph for an hour, or killed outright at random moments."""

import argparse
import os
import signal
import tempfile
from pathlib import Path

import numpy as np
from deepaoa_ros.msg import Covariance
from running import graph, listening, memory_mb, nodes_of

from deepaoa_ros.recordings.bags import Bag

FRAME_S = 0.064


def sequences_in(bag):
    return [frame.sequence for _, _, frame in Bag(bag).read(["covariance"])]


def long_run(folder, minutes):
    with listening() as wait, graph("record", "source:=sim", f"output:={folder}/bag") as process:
        for minute in range(minutes):
            wait(60)
            assert process.poll() is None, "the graph has stopped"
            if minute in (0, minutes // 6, minutes // 2, minutes - 1):
                sizes = {name: round(memory_mb(pid, "Anonymous"), 1) for name, pid in nodes_of(process).items()}
                print(f"Private MB after {minute + 1} min: {sizes}", flush=True)
    # By the stamps, which also show samples that were lost before they were numbered.
    stamps_ns = [frame.stamp_ns for _, _, frame in Bag(folder / "bag").read(["covariance"])]
    lost = round((stamps_ns[-1] - stamps_ns[0]) / 1e9 / FRAME_S) + 1 - len(stamps_ns)
    size = sum(file.stat().st_size for file in (folder / "bag").iterdir())
    print(f"{len(stamps_ns)} frames, {lost} lost, {size / 1e6:.0f} MB")


def kills(folder, count):
    rng, heard, missing_s = np.random.default_rng(0), [], []
    with listening((Covariance, "covariance", lambda message: heard.append(message.sequence))) as wait:
        for index in range(count):
            heard.clear()
            with graph("record", "source:=sim", f"output:={folder}/{index}", start_new_session=True) as process:
                wait(60, lambda: heard)
                wait(rng.uniform(0, 3))
                os.killpg(process.pid, signal.SIGKILL)
            wait(0.2)
            sequences = sequences_in(folder / str(index))
            assert sequences == list(range(len(sequences)))
            missing_s.append((heard[-1] + 1 - len(sequences)) * FRAME_S)
    print(f"{count} bags open, each unbroken from the first frame. At most the last {max(missing_s):.2f} s is missing.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--kills", type=int, default=0, help="so many kills, in place of the long run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        kills(Path(folder), options.kills) if options.kills else long_run(Path(folder), options.minutes)


if __name__ == "__main__":
    main()
