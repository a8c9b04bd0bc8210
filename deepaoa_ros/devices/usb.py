"""Finding and opening RTL-SDR dongles through pyrtlsdr, with each failure put into plain words."""

from functools import cache
from types import ModuleType
from typing import Any

from deepaoa_ros.errors import InputError

FIRST_SERIAL = 1000
REMEDIES = {  # by libusb's error number
    -3: "USB access to the radio is denied: deepaoa doctor shows how to install the udev rule.",
    -6: "The radio is in use: stop Heimdall or any other SDR program, and run deepaoa doctor if there is none.",
    -11: "The kernel has no USB memory to spare: deepaoa doctor shows how to raise the limit.",
}


class RadioFault(InputError):
    """The radio is missing, or has failed. It may come back."""


def fault_of(error: OSError) -> RadioFault:
    detail = getattr(error, "msg", None) or error
    return RadioFault(REMEDIES.get(error.errno or 0, f"The radio failed ({detail}): check its cable and power."))


def library() -> ModuleType:
    try:
        import rtlsdr
    except (AttributeError, ImportError) as error:  # a stock librtlsdr lacks symbols that pyrtlsdr needs
        raise InputError(f"The radio's driver can't be loaded ({error}): pip install 'pyrtlsdr[lib]'.") from None
    return rtlsdr


def serial_numbers() -> list[str]:
    """Of the dongles attached, in USB order."""
    try:
        return list(library().RtlSdr.get_device_serial_addresses())
    except OSError as error:
        raise fault_of(error) from None


def find_tuners(count: int, chosen: str = "") -> list[int]:
    """Each channel's USB index. `chosen` lists serial numbers, or USB indices, in channel order."""
    names = chosen.replace(",", " ").split() or [str(FIRST_SERIAL + channel) for channel in range(count)]
    if len(names) != count or len(set(names)) != count:
        raise InputError(f"tuners must list {count} different serial numbers or USB indices, not {chosen!r}.")
    serials = serial_numbers()
    if not serials:
        raise RadioFault("No radio is attached: check its USB cable and power, or try source:=sim.")
    if all(serials.count(name) == 1 for name in names):
        return [serials.index(name) for name in names]
    if chosen and all(name in map(str, range(len(serials))) for name in names):
        return list(map(int, names))
    found = f"the serial numbers found are {', '.join(serials)}"
    if len(serials) < count:
        raise RadioFault(f"Only {len(serials)} of {count} tuners answer ({found}): check the radio's power supply.")
    raise RadioFault(
        f"The channels should be the tuners {', '.join(names)}, but {found}: "
        "list the tuners in channel order with tuners:=, by serial number or USB index."
    )


def open_dongle(index: int) -> Any:
    """With dithering off, which has to come before any tuning."""
    return _dongle_class()(index, dithering_enabled=False)


@cache
def _dongle_class() -> type:
    base: Any = library().RtlSdr

    class Dongle(base):
        def close(self) -> None:
            """pyrtlsdr closes on any failure, from any thread, and the noise source could then not be switched off."""

        def cancel(self) -> None:
            library().librtlsdr.rtlsdr_cancel_async(self.dev_p)  # an error only says that no read is running

        def release(self) -> None:
            super().close()

    return Dongle
