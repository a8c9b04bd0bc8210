import tarfile

import numpy as np
import pytest
import sigmf
from scenes import plane_wave, steady_source, write_sigmf

from deepaoa_ros.dsp.channel_filter import to_complex
from deepaoa_ros.errors import InputError
from deepaoa_ros.recordings.sigmf import SigmfRecording

SAMPLES = steady_source(plane_wave(20), 0.02)


def read(path):
    return np.concatenate([to_complex(block.samples) for block in SigmfRecording(path).blocks(999)])


@pytest.mark.parametrize("datatype", ["cu8", "ci8", "ci16_le", "ci16_be", "ci16", "cf32_le", "cf32_be"])
def test_every_sample_type(tmp_path, datatype):
    assert np.allclose(
        read(write_sigmf(tmp_path / "a", SAMPLES, datatype)), SAMPLES, atol=0.006 if "8" in datatype else 3e-5
    )


@pytest.mark.parametrize("datatype", ["cu8", "ci8", "ci16", "cf32"])
def test_the_reference_library_validates_and_reads_what_we_write(tmp_path, deepaoa, datatype):
    deepaoa("simulate", tmp_path / "a", "--duration", 0.02, "--datatype", datatype)
    theirs = sigmf.sigmffile.fromfile(str(tmp_path / "a"))
    theirs.validate()
    assert np.allclose(theirs.read_samples(), read(tmp_path / "a"), atol=0.007 if datatype == "cu8" else 1e-6)


def test_any_of_its_names_and_an_archive_open_the_same_recording(tmp_path):
    meta = write_sigmf(tmp_path / "a", SAMPLES)
    with tarfile.open(tmp_path / "b.sigmf", "w") as archive:
        for file in meta, meta.with_suffix(".sigmf-data"):
            archive.add(file, f"b/{file.name}")
    for name in "a", "a.sigmf-data", "b.sigmf":
        assert np.array_equal(read(tmp_path / name), read(meta))


def test_captures_set_the_time_and_tuning_and_mark_gaps(tmp_path):
    captures = [
        {"core:sample_start": 0, "core:frequency": 868e6, "core:datetime": "2024-01-01T00:00:00.123456789Z"},
        {"core:sample_start": 1000, "core:global_index": 1000},
        {"core:sample_start": 2000, "core:global_index": 2250},
        {"core:sample_start": 3000, "core:frequency": 869e6, "core:datetime": "2024-01-01T01:00:10+01:00"},
    ]
    blocks = list(SigmfRecording(write_sigmf(tmp_path / "a", SAMPLES, captures=captures)).blocks(2**19))
    assert [b.stamp_ns - 1_704_067_200 * 10**9 for b in blocks] == [123_456_789, 127_456_789, 132_456_789, 10**10]
    assert [b.follows_gap for b in blocks[1:]] == [False, True, True]
    assert [b.tuning.frequency_hz for b in blocks] == [868e6, 868e6, 868e6, 869e6]


def test_header_and_trailing_bytes_are_not_samples(tmp_path):
    meta = write_sigmf(
        tmp_path / "a",
        SAMPLES,
        captures=[{"core:frequency": 868e6, "core:header_bytes": 5}],
        trailing_bytes=3,
        dataset="x.bin",
    )
    (tmp_path / "x.bin").write_bytes(b"hello" + meta.with_suffix(".sigmf-data").read_bytes() + b"bye")
    assert np.allclose(read(meta), SAMPLES)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"cf32_le"', '"rf32_le"', "must be cu8, ci8, ci16 or cf32"),
        ('"core:num_channels": 4', '"core:num_channels": 1', "has 1 for core:num_channels"),
        ("250000.0", "0", "sample rate"),
        ("250000.0", '"fast"', "not valid SigMF"),
        ("core:sample_rate", "rate", "lacks 'core:sample_rate'"),
        ("core:frequency", "f", "give the frequency"),
        ("}]}", "", "not valid SigMF"),
    ],
)
def test_bad_metadata_is_explained(tmp_path, old, new, complaint):
    meta = write_sigmf(tmp_path / "a", SAMPLES)
    meta.write_text(meta.read_text().replace(old, new))
    with pytest.raises(InputError, match=complaint):
        SigmfRecording(meta)
