import numpy as np
import pytest
from scenes import plane_wave, settings_of, steady_source, write_sigmf

from deepaoa_ros.devices.checkup import RULES, Checkup
from deepaoa_ros.errors import InputError

CIRCLE = [(0.1 * np.cos(a), -0.1 * np.sin(a)) for a in np.arange(5) * 2 * np.pi / 5]


def test_a_sound_kraken_passes_with_its_wiring(radio, deepaoa, ros):
    radio(positions_m=CIRCLE, sources=[[868e6, 20, 20]])
    outcome = deepaoa("doctor", "--source", "kraken", "--radius", 0.1, "--azimuth-deg", 20)
    assert "ok    wiring" in outcome.output and "ok    serial numbers" in outcome.output
    assert radio.noise_source() == "off"


def test_each_fault_comes_with_its_fix(radio, deepaoa, tmp_path):
    radio(plugged=False)
    outcome = deepaoa("doctor", "--spacing", 0.3, "--gps", tmp_path / "absent")
    failures = [line for line in outcome.output.splitlines() if line.startswith("FAIL")][-3:]
    assert outcome.status == 1
    assert all(words in line for words, line in zip(["source:=sim", "plug it in", "0.121 m"], failures, strict=True))


@pytest.mark.parametrize(
    ("check", "fix"), [("usb_permissions", RULES.name), ("kernel_driver", "blacklist"), ("usb_memory", "echo 0")]
)
def test_faults_of_the_system(tmp_path, check, fix):
    checkup = Checkup(settings_of("receiver"), tmp_path)
    assert getattr(checkup, check)() and RULES.exists()
    device = {"idVendor": "0bda", "idProduct": "2838", "busnum": "1", "devnum": "7"}
    files = {f"bus/usb/devices/1-1/{name}": text for name, text in device.items()}
    files |= {"module/dvb_usb_rtl28xxu/refcnt": "1", "module/usbcore/parameters/usbfs_memory_mb": "2"}
    for name, text in files.items():
        (tmp_path / "sys" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "sys" / name).write_text(text + "\n")
    with pytest.raises(InputError, match=fix):
        getattr(checkup, check)()


@pytest.mark.parametrize(
    ("order", "azimuth_deg", "verdict"),
    [
        ([0, 1, 2, 3], 40, "in order"),
        ([3, 2, 1, 0], 40, "mirror order"),
        ([0, 2, 1, 3], 40, "channels 1 and 2 are swapped"),
        ([1, 2, 3, 0], -50, "cabled to antennas 1, 2, 3, 0"),
        ([3, 2, 1, 0], 0, "move the transmitter"),
    ],
)
def test_miswiring_is_named(tmp_path, deepaoa, order, azimuth_deg, verdict):
    meta = write_sigmf(tmp_path / "a", steady_source(plane_wave(azimuth_deg)[order], 0.15))
    outcome = deepaoa("doctor", "--source", "file", "--input", meta, "--azimuth-deg", azimuth_deg)
    assert verdict in outcome.output.splitlines()[-1]
