"""The DeepAoANet paper's protocol on five simulated sites, beside sites that were never seen."""

import argparse

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.estimators.choice import EstimatorChoice, from_model
from deepaoa_ros.estimators.paper import eight_windows, encode
from deepaoa_ros.learning.augmentation import Pool
from deepaoa_ros.learning.scoring import Scores
from deepaoa_ros.learning.sites import simulate_sites
from deepaoa_ros.learning.training import Training

PAPER = FrontEnd(Array.line(), 868e6)
EXAMPLES = {"deepaoanet-cnn": 7_000_000, "deepaoanet-fc": 3_500_000}
FIGURES = "paper_mae_deg", "paper_rmse_deg", "mean_error_deg", "count_right_percent"


def show(name, scores):
    cells = [f"{part.summary()[figure]:.2f}" for part in scores for figure in FIGURES]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def svr_scores(seen, tests):
    """As in the paper, it has one output, so it is given lone sources only."""
    machine = make_pipeline(StandardScaler(), SVR(C=10, epsilon=0.01))
    seen, *tests = (data.take(data.is_single) for data in (seen, *tests))
    rows = [encode(eight_windows(data.frames)).reshape(len(data), -1) for data in (seen, *tests)]
    machine.fit(rows[0], seen.azimuths[:, 0])
    found = [machine.predict(part)[:, None] for part in rows[1:]]
    return [Scores.of_arrays(data.azimuths, part, part * np.nan) for data, part in zip(tests, found, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=EXAMPLES, metavar="NETWORK", help=", ".join(EXAMPLES))
    names, rng = parser.parse_args().names, np.random.default_rng(2027)
    data = simulate_sites(rng, PAPER, 5, 100)
    place = rng.random(len(data))  # 60% trains and 10% tests; the paper's 30% for validation decides nothing here
    seen = data.take(place < 0.6)
    tests = [Pool(part).labelled(rng, 4000) for part in (data.take(place > 0.9), simulate_sites(rng, PAPER, 20, 2))]
    print("| | Random split: MAE | RMSE | Per source | Count, % | Unseen sites: MAE | RMSE | Per source | Count, % |")
    print("|---" * 9 + "|")
    for name in "deepaoanet", "music":
        show(name, [Scores.of(EstimatorChoice(name).make(PAPER), test) for test in tests])
    show("SVR, lone sources", svr_scores(Pool(seen).labelled(rng, 10_000), tests))
    for name in names:
        model = Training(name, EXAMPLES[name]).fit(PAPER, None, seen)
        show(name, [Scores.of(from_model(PAPER, model), test) for test in tests])


if __name__ == "__main__":
    main()
