import numpy as np

SCENE = """
transmitters: [{azimuth_deg: %d, turn_deg_s: %d, start_s: 0.3, burst_s: 0.1, period_s: 0.2}]
receiver: {sample_rate_hz: 512e3, tuning_offset_hz: 150e3, phase_error_deg: 40, gain_error_db: 2, coupling: 0.2}
"""


def test_record_calibrate_train_and_launch_on_a_distorted_array(run, observer, tmp_path, deepaoa):
    (tmp_path / "walk.yaml").write_text(SCENE % (-70, 20))
    (tmp_path / "still.yaml").write_text(SCENE % (23, 0))
    labels, heard = observer.listen("labels", "BearingArray"), observer.listen("bearings", "BearingArray")
    graph = run("record", "source:=sim", "input:=walk.yaml", "output:=bag")
    observer.until(lambda: labels and labels[-1].bearings[0].azimuth > np.radians(70))
    graph.interrupt()
    assert deepaoa("calibrate", tmp_path / "bag", "--output", tmp_path / "site").status == 0
    trained = deepaoa("train", tmp_path / "bag", "--examples", 100_000, "--output", tmp_path / "model")
    assert "On held-out angles" in trained.output

    def error_deg(*arguments):
        observer.linger(0.3)
        heard.clear()
        graph = run("live", "source:=sim", "input:=still.yaml", *arguments)
        observer.until(lambda: len(heard) > 10)
        graph.interrupt()
        return np.mean([abs(np.degrees(message.bearings[0].azimuth) - 23) for message in heard])

    assert error_deg() > 5 * max(error_deg("calibration:=site"), error_deg("estimator:=model"))
