import json

import numpy as np
import pytest
from drives import bearings_to, least_squares_m, located, miss, noisy, road
from earth import moved, turn_deg
from hypothesis import given
from hypothesis import strategies as st

from deepaoa_ros.geo.bearings import Bearing, Measurement
from deepaoa_ros.geo.locator import Locator
from deepaoa_ros.geo.pose import Fix, Heading
from deepaoa_ros.geo.survey import Sighting, Survey
from deepaoa_ros.geo.tracks import Tracker

HOME = 52.2, 0.12


@pytest.mark.parametrize("target", [HOME, (-33.9, 151.2), (-16.8, 179.999)])
def test_a_drive_with_wild_bearings(target):
    rng, places, runs = np.random.default_rng(1), road(target), []
    truth = bearings_to(target, places)
    for _ in range(200):
        bearings = noisy(rng, truth)
        (position,), _ = located(places, bearings)
        runs.append(miss(position, target))
    error_m, covered = np.mean(runs, axis=0)
    assert error_m < min(25, least_squares_m(target, places, bearings) / 3) and 0.9 <= covered <= 0.99


def test_transmitters_are_told_apart_and_keep_their_names():
    rng, places, locator = np.random.default_rng(2), road(HOME), Locator()
    targets = [HOME, moved(HOME, 800, -400), moved(HOME, -300, -1900)]
    which = rng.choice(3, len(places), p=[0.55, 0.3, 0.15])
    truth = np.choose(which, [bearings_to(target, places) for target in targets])
    for _ in range(2):
        positions, _ = located(places, noisy(rng, truth, 3, 0.15), 3, locator=locator)
        assert max(miss(*pair)[0] for pair in zip(positions, targets, strict=True)) < 60
    assert [transmitter.id for transmitter in locator.update()] == ["T1", "T2", "T3"]


def test_a_mirror_image_is_resolved_once_the_road_bends():
    rng, places = np.random.default_rng(3), road(HOME, 100)
    bearings = noisy(rng, bearings_to(HOME, places), 2, 0.1)
    positions, reason = located(places, 180 - bearings, 2, bearings)  # the line lies along the road
    assert not positions and "mirror" in reason
    north = [moved(HOME, 1500, north_m) for north_m in range(-950, 0, 30)]
    more = noisy(rng, bearings_to(HOME, north), 2, 0.1)
    (position,), _ = located(places + north, [*(180 - bearings), *-more], 2, [*bearings, *more])
    assert miss(position, HOME)[0] < 30


@pytest.mark.parametrize("seed", range(10))
def test_geometry_that_fixes_nothing_gives_nothing(seed):
    rng, places = np.random.default_rng(seed), road(HOME, 60)
    parked = [moved(HOME, *rng.normal(0, 2.5, 2)) for _ in range(60)]
    approach = [moved(HOME, 0, north_m) for north_m in range(-3000, -1200, 30)]
    for where, bearings in (parked, 40), (places, 10), (approach, 0):
        assert located(where, noisy(rng, np.full(60, bearings), 4, 0.1))[0] == []
    assert located(places, rng.uniform(0, 360, 60))[0] == []


def test_an_error_that_repeats_at_a_spot_does_not_shrink_the_ellipse():
    rng, spots = np.random.default_rng(4), [moved(HOME, -700, -700), moved(HOME, 700, -700)]
    biased = bearings_to(HOME, spots) + np.array([4, -3])
    (once,), _ = located(spots, biased)
    jittered = [moved(spot, *rng.normal(0, 2, 2)) for spot in spots * 500]
    (often,), _ = located(jittered, np.tile(biased, 500) + rng.normal(0, 0.5, 1000))
    assert often.ellipse()[0] > 0.95 * once.ellipse()[0] and miss(often, HOME)[1]


def test_memory_is_bounded():
    survey = Survey(100)
    for step in range(3000):
        survey.add(Sighting(Fix(step, 52, step / 1000, 2.5), step, 0.1))
    assert len(survey.table()) <= 100 and len(survey._cells) <= 100


@given(
    st.lists(st.tuples(st.floats(-90, 90), st.floats(-180, 180), st.floats(-720, 720)), max_size=8), st.floats(0, 360)
)
def test_any_bearings_give_finite_positions_or_a_reason(rows, sigma_deg):
    positions, reason = located([row[:2] for row in rows], [row[2] for row in rows], sigma_deg)
    assert reason and all(np.isfinite([p.latitude_deg, *p.ellipse()]).all() for p in positions)


def test_the_command_reads_tables_and_bags(tmp_path, deepaoa, ros):
    from bags import write_bag

    places = road(HOME, 20)
    truth = bearings_to(HOME, places)
    rows = [f"{lat:.7f};{lon:.7f};{b:.2f}°".replace(".", ",") for (lat, lon), b in zip(places, truth, strict=True)]
    (tmp_path / "a.csv").write_text("\n".join(["Drive, Tuesday", "Latitude;Longitude;Bearing deg", "", *rows]))
    contents = []
    for second, (place, bearing_deg) in enumerate(zip(places, truth, strict=True)):
        seen = Measurement(second * 10**9, 0, 868e6, "", (Bearing(np.radians(90 - bearing_deg), 0.02),))
        contents += [("fix", Fix(seen.stamp_ns, *place, 2.0)), ("heading", Heading(seen.stamp_ns, np.pi / 2, 0.01))]
        contents.append((["bearings", "yagi/bearings"][second % 2], seen))
    for path in tmp_path / "a.csv", write_bag(tmp_path / "bag", contents):
        (feature,) = json.loads(deepaoa("locate", path).output)["features"]
        assert feature["geometry"]["coordinates"] == pytest.approx(HOME[::-1], abs=1e-5)
    (tmp_path / "b.csv").write_text("latitude,longitude,bearing_deg\n52,0.1,10\n52,0.1,50\n")
    nowhere = deepaoa("locate", tmp_path / "b.csv")
    assert json.loads(nowhere.output)["features"] == [] and "one spot" in nowhere.messages[0]
    (tmp_path / "c.csv").write_text("latitude,longitude,bearing_deg\n52,1,0,1,10\n")
    assert deepaoa("locate", tmp_path / "c.csv").refused("line 2")


@pytest.mark.parametrize("is_line", [False, True])
def test_tracks_keep_their_ids_through_gaps_and_turns(is_line):
    rng, tracker, ids, errors = np.random.default_rng(5), Tracker(), [set(), set()], []
    for time_s in np.arange(0, 60, 0.064)[np.arange(938) % 62 < 16]:
        heading_deg, truth_deg = 40 * np.sin(time_s / 8), np.array([-20 + 0.2 * time_s, 35])
        seen = np.radians(heading_deg - truth_deg + rng.normal(0, 2, 2))
        bearings = tuple(Bearing(azimuth, np.radians(2), mirror_ambiguous=is_line) for azimuth in seen)
        found = tracker.follow(Measurement(round(time_s * 1e9), 0, 868e6, "", bearings), np.radians(heading_deg))
        for own, bearing, true_deg in zip(ids, found.bearings, truth_deg, strict=False):
            own.add(bearing.id)
            errors.append(turn_deg(heading_deg - np.degrees(bearing.azimuth) - true_deg))
    assert ids == [{"1"}, {"2"}] and np.std(errors) < 1.3
