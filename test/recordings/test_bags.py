import csv
import shutil

import numpy as np
import pytest
from bags import records, write_bag
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from rosbags import rosbag1, rosbag2
from scenes import plane_wave, simulated_frames, steady_source

from deepaoa_ros.errors import InputError
from deepaoa_ros.geo.bearings import Bearing, Measurement
from deepaoa_ros.pipeline import DetectionStage
from deepaoa_ros.recordings.bags import Bag
from deepaoa_ros.recordings.definitions import typestore
from deepaoa_ros.sim.scene import Receiver, Scene, Transmitter


@pytest.fixture(scope="module")
def contents(ros):
    scene = Scene((Transmitter(33, start_s=0.2),), Receiver(256e3, 50e3, gain_error_db=0, phase_error_deg=0))
    frames, detection = list(simulated_frames(scene, 0.7)), DetectionStage()
    label = Measurement(0, 10**9, 868e6, "=typed", (Bearing(np.radians(33), 0.01),))
    pairs = [pair for frame in frames for pair in (("iq", frame), ("covariance", detection.process(frame)))]
    return [("labels", label), *pairs[:4], *pairs[6:]]


@pytest.fixture(scope="module")
def bag(contents, tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("bags") / "walk", contents, "/north", split_bytes=1e6)


def test_independent_readers_decode_our_split_bag(bag, contents):
    decoded = []
    for path in sorted(bag.glob("*.mcap")):
        with path.open("rb") as file:
            decoded += make_reader(file, decoder_factories=[DecoderFactory()]).iter_decoded_messages(
                log_time_order=False
            )
    assert len(decoded) == len(contents) and decoded[0][3].bearings[0].azimuth == np.radians(33)
    with rosbag2.Reader(bag) as reader:
        assert len(list(reader.messages())) == reader.message_count == len(contents) and len(list(bag.iterdir())) > 2


@pytest.mark.parametrize(
    ("name", "count"),
    [
        (f"{name}_{kind}", n)
        for name, n in [("talker", 20), ("wbag", 6074), ("cdr_test", 7)]
        for kind in ("mcap", "sqlite3")
    ]
    + [("empty_sqlite3", 0)],
)
def test_rosbag2s_own_bags(shared_data, deepaoa, name, count):
    outcome = deepaoa("bag", "info", shared_data / "ros2_formats/bags" / name)
    assert f"Messages:  {count}\n" in outcome.output and outcome.messages == []


@pytest.mark.parametrize("plugin", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("mode", ["NONE", "FILE", "MESSAGE"])
def test_other_writers_bags_give_the_same_bearings(bag, contents, tmp_path, deepaoa, plugin, mode):
    writer = rosbag2.Writer(tmp_path / "b", version=9, storage_plugin=rosbag2.StoragePlugin[plugin])
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with writer:
        serialised = list(records(contents))
        connections = {
            t: writer.add_connection(t.name, t.type_name, typestore=typestore()) for t in {r[0] for r in serialised}
        }
        for topic, logged_ns, data in serialised:
            writer.write(connections[topic], logged_ns, data)
    ours = deepaoa("estimate", bag)
    assert deepaoa("estimate", tmp_path / "b") == ours and ours.column("azimuth_deg") == pytest.approx([33] * 8, abs=1)


@given(st.floats(0, 1), st.integers(0, 1))
def test_a_bag_cut_anywhere_gives_all_before_the_cut(contents, tmp_path_factory, share, zeros):
    small = [pair for pair in contents if pair[0] != "iq"]
    file = next(write_bag(tmp_path_factory.mktemp("cut") / "a", small).glob("*.mcap"))
    whole, messages = file.read_bytes(), [data for *_, data in Bag(file).records()]
    kept = whole[: max(8, round(share * len(whole)))]
    file.write_bytes(kept + bytes(4096 * zeros))
    expected = [data for data in messages if data in kept]
    found = [data for *_, data in Bag(file).records()]
    assert found[: len(expected)] == expected and len(found) <= len(expected) + zeros


@given(st.floats(0, 1, exclude_max=True), st.binary(min_size=1, max_size=8))
def test_a_damaged_bag_is_read_or_refused(contents, tmp_path_factory, share, change):
    file = next(write_bag(tmp_path_factory.mktemp("cut") / "a", contents[:3:2]).glob("*.mcap"))
    content = bytearray(file.read_bytes())
    content[int(share * len(content)) : int(share * len(content)) + len(change)] = change
    file.write_bytes(content)
    try:
        assert len(list(Bag(file).read(["covariance", "labels"]))) <= 2
    except InputError as error:
        assert str(file) in str(error)


def test_a_cut_bag_is_left_as_it_is_and_can_be_recovered(bag, tmp_path, deepaoa):
    cut = shutil.copytree(bag, tmp_path / "cut")
    last = max(cut.glob("*.mcap"))
    last.write_bytes(last.read_bytes()[:-100_000])
    assert "though its index says" in deepaoa("estimate", cut).messages[0]
    (cut / "metadata.yaml").unlink()
    before = {file: file.read_bytes() for file in cut.iterdir()}
    assert "was cut off" in deepaoa("bag", "recover", cut).messages[0]
    with rosbag2.Reader(tmp_path / "cut_recovered") as reader:
        assert len(list(reader.messages())) == len(list(Bag(cut).records())) > 10
    assert before == {file: file.read_bytes() for file in cut.iterdir()}
    assert deepaoa("bag", "recover", cut).refused("exists already")


def test_info_and_export(bag, tmp_path, deepaoa):
    report = deepaoa("bag", "info", bag).output
    assert all(words in report for words in ["8 with a signal, 1 dropped", "868 MHz", "0.069 m apart", "+30 deg"])
    assert deepaoa("bag", "export", bag, "--output", tmp_path / "out").status == 0
    with (tmp_path / "out/north_labels.csv").open() as file:
        assert [(row["azimuth_deg"], row["method"]) for row in csv.DictReader(file)] == [("33", "'=typed")]
    for name in "north_covariance.csv", "north_iq_0.sigmf-meta":
        assert np.median(deepaoa("estimate", tmp_path / "out" / name).column("azimuth_deg")) == pytest.approx(
            33, abs=0.5
        )


def test_options_apply_to_a_bag(bag, tmp_path, deepaoa):
    assert np.allclose(deepaoa("estimate", bag, "--spacing", 0.138).column("azimuth_deg"), 15.8, atol=0.5)
    assert deepaoa("estimate", bag, "--frequency", 869e6).refused("on that channel")
    (tmp_path / "a.mcap").write_text("no bag, this")
    assert deepaoa("estimate", tmp_path / "a.mcap").refused("not an MCAP")
    assert deepaoa("bag", "info", tmp_path / "absent").refused("No such file")


def test_the_deepaoanet_authors_ros1_layout(tmp_path, deepaoa):
    store = typestore()
    array, layout, dimension = (
        store.types[f"std_msgs/msg/{n}"] for n in ["Float32MultiArray", "MultiArrayLayout", "MultiArrayDimension"]
    )
    values = (
        steady_source(plane_wave(-30), 32_768 / 5e5, 5e5).T.astype(np.complex64, order="C").view(np.float32).ravel()
    )
    message = array(layout([dimension("", size, 0) for size in (4, 32_768, 2)], 0), values)
    with rosbag1.Writer(tmp_path / "deg_30.bag") as writer:
        connection = writer.add_connection("/kerberos/iq_arr", array.__msgtype__, typestore=store)
        for stamp_ns in 5, 10**9:
            writer.write(connection, stamp_ns, store.serialize_ros1(message, array.__msgtype__))
    for path in tmp_path, tmp_path / "deg_30.bag":
        assert deepaoa("estimate", path).column("azimuth_deg") == pytest.approx([-30, -30], abs=0.3)
