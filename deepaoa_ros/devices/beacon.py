"""The transmitting end: GPS fixes out through a LoRa modem, within the band's duty cycle."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from queue import Empty, SimpleQueue

from deepaoa_ros.devices import nmea
from deepaoa_ros.devices.lora import Modem
from deepaoa_ros.devices.serial_link import SerialLink
from deepaoa_ros.errors import InputError

HOUR_S = 3600.0
SILENCE_S = 3.0
MAX_AGE_NS = 500_000_000  # in our own queue


class Budget:
    """Airtime in any one hour. It is kept in a file, so that starting again doesn't renew it."""

    def __init__(self, duty_cycle: float, path: Path | None = None) -> None:
        state = Path(os.getenv("XDG_STATE_HOME") or Path.home() / ".local/state")
        self._path, self._allowed_s = path or state / "deepaoa/airtime.json", duty_cycle * HOUR_S
        self._path.parent.mkdir(parents=True, exist_ok=True)
        try:
            rows = json.loads(self._path.read_text()) if self._path.exists() else []
            # Ages run on the steady clock, since a field computer's own may jump at any time.
            self._spent = [(time.monotonic() - max(0, time.time() - at), float(airtime_s)) for at, airtime_s in rows]
        except (TypeError, ValueError):
            raise InputError(f"{self._path}, the record of airtime used, is damaged: remove it.") from None

    def left_s(self, now: float) -> float:
        self._spent = [(at, airtime_s) for at, airtime_s in self._spent if now - at < HOUR_S + airtime_s]
        return self._allowed_s - sum(airtime_s for _, airtime_s in self._spent)

    def spend(self, now: float, airtime_s: float) -> None:
        self._spent.append((now, airtime_s))
        offset_s, unfinished = time.time() - time.monotonic(), self._path.with_suffix(".part")
        with unfinished.open("w") as file:
            json.dump([(round(at + offset_s, 2), airtime_s) for at, airtime_s in self._spent], file)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(self._path)


def transmit(gps: str, lora: str, modem: Modem, budget: Budget, interval_s: float) -> Iterator[str]:
    """Run for ever, saying what becomes of each fix that is due."""
    pieces: SimpleQueue[tuple[bytes, int]] = SimpleQueue()
    replies: SimpleQueue[bytes] = SimpleQueue()
    framer, due, count, last_ns, gga_at = nmea.Framer(), 0.0, 0, -1, -SILENCE_S
    with (
        closing(SerialLink("GPS", gps, 9600, lambda *piece: pieces.put(piece))) as gps_link,
        closing(SerialLink("modem", lora, modem.baud, lambda reply, _: replies.put(reply), modem.greeting())) as link,
    ):
        while True:
            try:
                sentences = list(framer.sentences(*pieces.get(timeout=SILENCE_S)))
            except Empty:
                yield gps_link.fault or "The GPS says nothing: check its baud rate, as PORT@BAUD."
                continue
            if b"+ERR" in (reply := b"".join(replies.get() for _ in range(replies.qsize()))):
                yield f"The modem answers {reply[reply.index(b'+ERR') :].split()[0].decode(errors='replace')}."
            for sentence, arrival_ns in sentences:
                try:
                    report, now = nmea.parse(sentence), time.monotonic()
                except ValueError:
                    continue
                gga_at = now if report.kind == "GGA" else gga_at
                is_best = report.kind == "GGA" or (report.is_position and now - gga_at > SILENCE_S)
                if not is_best or now < due or time.time_ns() - arrival_ns > MAX_AGE_NS:
                    continue
                if not report.fix or report.fix.stamp_ns == last_ns:
                    yield "The GPS has no fresh fix."
                    continue
                payload, last_ns = nmea.short_sentence(report, report.fix), report.fix.stamp_ns
                airtime_s = modem.airtime_ns(payload) / 1e9
                due = now + max(0.9 * interval_s, airtime_s + 0.1)  # a little early, so as not to miss a fix by jitter
                if (left_s := budget.left_s(now) - airtime_s) < 0:
                    yield "This hour's airtime is spent. Sending resumes as the oldest packets turn an hour old."
                elif link.write(modem.wrap(payload)):
                    budget.spend(now, airtime_s)
                    count += 1
                    yield f"Sent {count}. Airtime left this hour: {left_s:.1f} s, or {int(left_s / airtime_s)} packets."
                else:
                    yield link.fault or "The modem takes nothing."
