"""The live graph's latency, CPU and memory: on a recording, the simulator, and stand-in tuners under pyrtlsdr."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from deepaoa_ros.msg import BearingArray
from diagnostic_msgs.msg import DiagnosticArray
from running import ROOT, command_cost, cpu_s, graph, listening, memory_mb, nodes_of

from deepaoa_ros.recordings.decoding import nanoseconds


def measure(title, duration_s, *arguments, **options):
    delays_ms, counters = [], {}

    def on_bearings(message):
        delays_ms.append((time.time_ns() - nanoseconds(message.header.stamp) - nanoseconds(message.duration)) / 1e6)

    def on_report(message):
        counters.update({pair.key: pair.value for s in message.status for pair in s.values if "detector" in s.name})

    with listening((BearingArray, "bearings", on_bearings), (DiagnosticArray, "/diagnostics", on_report)) as wait:
        began = time.monotonic()
        with graph("live", *arguments, **options) as process:
            wait(30, lambda: delays_ms)
            first_s = time.monotonic() - began
            wait(2)
            delays_ms.clear()
            pids = nodes_of(process) | {"launcher": process.pid}
            before = {name: sum(cpu_s(pid).values()) for name, pid in pids.items()}
            wait(duration_s)
            loads = {name: 100 * (sum(cpu_s(pid).values()) - before[name]) / duration_s for name, pid in pids.items()}
            pss, rss = (sum(memory_mb(pid, kind) for pid in pids.values()) for kind in ("Pss", "Rss"))
    latency = " / ".join(f"{delay:.1f}" for delay in np.percentile(delays_ms, [50, 99]))
    if "source:=file" in arguments:  # its stamps are of when it was made
        latency = ""
    receiver, lost = loads.pop("receiver"), f"{counters['lost']} of {counters['frames']}"
    cells = f"{first_s:.1f}", latency, f"{receiver:.1f}", f"{sum(loads.values()):.1f}", f"{pss:.0f} / {rss:.0f}", lost
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="on the tuners")
    seconds = parser.parse_args().seconds
    print(
        "| Source | First bearing, s | Latency, median / 99%, ms | Receiver with its source, % of a core "
        "| Other nodes, % | Pss / Rss, MB | Frames lost |\n" + "|---" * 7 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scene.yaml").write_text(
            "{transmitters: [{azimuth_deg: 25}], receiver: {tuning_offset_hz: 250000}}"
        )
        Path(folder, "radio.json").write_text("{}")
        command_cost("simulate", f"{folder}/a", "--scene", f"{folder}/scene.yaml", "--duration", 30)
        measure("Recording, 4 x 2.048 MS/s", 20, "source:=file", f"input:={folder}/a", "frequency:=868e6")
        measure("Simulator, 4 x 2.048 MS/s", 20, "source:=sim", f"input:={folder}/scene.yaml")
        path = os.pathsep.join(filter(None, [str(ROOT / "test/stand_ins"), os.getenv("PYTHONPATH")]))
        environment = os.environ | {"RADIO_STAND_IN": f"{folder}/radio.json", "PYTHONPATH": path}
        for rate in 2.048, 2.4:
            tuners = "source:=kraken", "spacing:=0.069", f"sample_rate:={rate}e6"
            measure(f"Stand-in tuners, 5 x {rate} MS/s", seconds, *tuners, env=environment)


if __name__ == "__main__":
    main()
