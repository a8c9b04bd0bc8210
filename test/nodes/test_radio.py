"""The whole graph on the stand-in radio."""

import os
import pty
import select
import signal

import numpy as np
import pytest


def degrees(messages):
    return [np.degrees(bearing.azimuth) for message in messages for bearing in message.bearings]


def test_kraken_gives_right_bearings_through_a_slip_and_a_retune(radio, live, observer):
    from rcl_interfaces.srv import SetParameters
    from rclpy.parameter import Parameter

    def set_parameter(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return observer.call("receiver/set_parameters", SetParameters, parameters=parameters).results[0]

    radio(sources=[[868e6, -25, 20], [915e6, -25, 20]])
    bearings = observer.listen("bearings", "BearingArray")
    graph = live("source:=kraken", "spacing:=0.069")
    observer.until(lambda: len(bearings) > 10)
    radio(dropped=[0, 512, 0, 0, 0])
    observer.until(lambda: "Channel 1 slipped" in observer.status("receiver")[1])
    assert "22.9, 25.4" in set_parameter("gain", 24.0).reason and "1766e6" in set_parameter("frequency", 2e9).reason
    assert set_parameter("frequency", 915e6).successful and set_parameter("gain", 19.7).successful
    observer.until(lambda: sum(message.frequency == 915e6 for message in bearings) > 5)
    assert np.allclose(degrees(bearings), -25, atol=1) and graph.interrupt() == 0


def test_kerberos_is_led_through_by_service_and_by_terminal(radio, observer, start):
    from std_srvs.srv import Trigger

    radio(**radio.kerberos, antennas=False)
    bearings, (terminal, other_end) = observer.listen("bearings", "BearingArray"), pty.openpty()

    def take_terminal():
        os.setsid()
        os.close(os.open(name, os.O_RDWR))

    name = os.ttyname(other_end)
    start("deepaoa", "run", "live", f"namespace:={observer.namespace}", preexec_fn=take_terminal)
    observer.until(lambda: "unscrew all the antennas" in observer.status("receiver")[1])
    assert observer.call("receiver/proceed", Trigger).success
    observer.until(lambda: "back on" in observer.status("receiver")[1])
    assert not bearings and radio.noise_source() == "off"
    radio(antennas=True)
    select.select([], [terminal], [])
    os.write(terminal, b"\n")
    observer.until(lambda: len(bearings) > 5)
    assert degrees(bearings) == pytest.approx([30] * len(bearings), abs=1)
    assert not observer.call("receiver/proceed", Trigger).success


def test_the_noise_source_is_off_after_a_stop_in_the_middle_of_synchronising(radio, live, observer):
    radio()
    graph = live("source:=kraken", "spacing:=0.069", "recheck:=1")
    observer.until(lambda: radio.noise_source() == "on")
    graph.process.send_signal(signal.SIGTERM)
    assert graph.wait() == 0 and radio.noise_source() == "off"


def test_with_no_radio_it_suggests_the_simulator(live):
    graph = live()
    assert graph.wait() == 1 and "source:=sim" in graph.errors.splitlines()[0]
