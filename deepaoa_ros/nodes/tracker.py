"""The tracker node: a station's bearings and heading in, smoothed `tracks` with lasting ids out."""

import deepaoa_ros.msg as msg
from deepaoa_ros.geo.bearings import Measurement
from deepaoa_ros.geo.tracks import Tracker as Tracks
from deepaoa_ros.nodes.base import QUEUE, BaseNode, spin
from deepaoa_ros.nodes.messages import measurement_to_msg
from deepaoa_ros.nodes.stations import Station, Stations


class Tracker(BaseNode):
    def __init__(self) -> None:
        super().__init__("tracker")
        self._tracks, self._publisher = Tracks(), self.create_publisher(msg.BearingArray, "tracks", QUEUE)
        Stations(self, self._on_bearings, searches=False)

    def _on_bearings(self, station: Station, measurement: Measurement) -> None:
        heading = station.poses.heading_at(measurement.middle_ns) or station.heading
        followed = self._tracks.follow(measurement, heading.heading if heading else 0.0)
        if followed.bearings:
            self._publisher.publish(measurement_to_msg(followed, self.settings["frame_id"]))


def main() -> None:
    spin(Tracker)
