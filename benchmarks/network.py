"""Three stations and a locator, each in a network namespace of its own on one bridge. It needs root."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from running import graph

from earth import compass_deg, east_north, moved, turn_deg  # isort: skip

TARGET, HUB = (52.2, 0.12), f"deepaoa{os.getpid()}"
STATIONS = {"west": (-800, -300), "south": (100, -900), "east": (700, -200)}
LISTEN = """
import rclpy
from deepaoa_ros.msg import TransmitterArray
rclpy.init()
node = rclpy.create_node("listener")
show = lambda message: [print(t.latitude, t.longitude, t.num_bearings, flush=True) for t in message.transmitters]
node.create_subscription(TransmitterArray, "transmitters", show, 1)
rclpy.spin(node)
"""


def ip(namespace, command):
    return subprocess.check_output(["ip", "-n", namespace, *command.split()], text=True)


def add_host(stack, name, number):
    """The command prefix for a new host. Nothing links these namespaces to any other network."""
    namespace = HUB + name
    subprocess.run(["ip", "netns", "add", namespace], check=True)
    stack.callback(subprocess.run, ["ip", "netns", "delete", namespace])
    ip(namespace, "link set lo up")
    if name:
        ip(HUB, f"link add {name} master eth0 up type veth peer name eth0 netns {namespace}")
    else:
        ip(HUB, "link add eth0 type bridge")
    for command in f"address add 192.0.2.{number}/24 dev eth0", "link set eth0 up", "route add default dev eth0":
        ip(namespace, command)
    return "ip", "netns", "exec", namespace, "env", "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET"


def sent(name):
    """Bytes that a station has received and sent."""
    return np.array(re.findall(r"[RT]X:.*\n\s*(\d+)", ip(HUB + name, "-s link show eth0")), float)


def main():
    with ExitStack() as stack:
        folder, hub = Path(stack.enter_context(tempfile.TemporaryDirectory())), add_host(stack, "", 1)
        stack.enter_context(graph("locate", prefix=hub))
        for number, (name, offset) in enumerate(STATIONS.items(), 2):
            place = moved(TARGET, *offset)
            (scene := folder / name).write_text(
                "{transmitters: [{azimuth_deg: 20}], receiver: {sample_rate_hz: 256e3}}"
            )
            pose = (
                f"latitude:={place[0]}",
                f"longitude:={place[1]}",
                f"heading_deg:={turn_deg(compass_deg(place, TARGET) + 20)}",
            )
            arguments = "live", "source:=sim", f"input:={scene}", f"namespace:={name}", *pose
            stack.enter_context(graph(*arguments, prefix=add_host(stack, name, number)))
        with (log := folder / "fixes").open("w") as file:
            listener = subprocess.Popen([*hub, sys.executable, "-c", LISTEN], stdout=file, stderr=subprocess.DEVNULL)
        stack.callback(listener.terminate)

        def watch(title, settle_s):
            time.sleep(settle_s)
            before, traffic = log.read_text().splitlines(), sent("west")
            time.sleep(20)
            rows, rates = np.loadtxt(log, skiprows=len(before), ndmin=2), (sent("west") - traffic) / 20e3
            error_m = max(np.linalg.norm(east_north(TARGET, row[:2])) for row in rows)
            print(
                f"{title}: {len(rows)} fixes in 20 s, within {error_m:.0f} m, from {np.diff(rows[:, 2]).mean():.0f} "
                f"bearings a second. West receives {rates[0]:.1f} and sends {rates[1]:.1f} KB/s.",
                flush=True,
            )

        watch("Three stations", 40)
        ip(HUB, "link set west nomaster")
        watch("West cut off", 15)
        ip(HUB, "link set west master eth0")
        watch("West restored", 25)


if __name__ == "__main__":
    main()
