"""Training the Yagi paper's regressors, with tsfresh and scikit-learn."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from deepaoa_ros.dsp.frames import Sweep
from deepaoa_ros.estimators.yagi_paper import (
    NUM_FEATURES,
    PEAK_41,
    WELCH,
    WIDTHS,
    Regressor,
    quick_features,
    resample,
)
from deepaoa_ros.learning.extras import need

DEPTH = 4
NUM_BEST = 78
MAX_KERNEL_TURNS = 2000  # the cost goes as the cube
COLUMNS = {"peak-tree": [PEAK_41], "three-tree": [WIDTHS.tolist().index(23), PEAK_41, WELCH]}
# The paper doesn't list its 86 time-series features. These, with Welch's second coefficient, hold the two families
# that it names.
SERIES = {
    "cwt_coefficients": [{"widths": (2, 5, 10, 20), "coeff": c, "w": w} for c in range(15) for w in (2, 5, 10, 20)],
    "spkt_welch_density": [{"coeff": c} for c in (5, 8)],
    "fft_coefficient": [{"coeff": c, "attr": "real"} for c in range(10)],
    "index_mass_quantile": [{"q": q} for q in (0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9)],
    **dict.fromkeys(["mean", "variance", "maximum", "first_location_of_maximum", "first_location_of_minimum"]),
}


def features(sweeps: Sequence[Sweep], quick: bool = False) -> np.ndarray:
    """A row of 108 for each sweep, or only the quick ones."""
    rotations = list(map(resample, sweeps))
    if quick:
        return np.array(list(map(quick_features, rotations)))
    need("tsfresh")
    from tsfresh.feature_extraction import feature_calculators

    def series(rotation: np.ndarray) -> list[float]:
        values = []
        for name, parameters in SERIES.items():
            calculate = getattr(feature_calculators, name)
            values += [value for _, value in calculate(rotation, parameters)] if parameters else [calculate(rotation)]
        return values

    return np.nan_to_num([[*quick_features(rotation), *series(rotation)] for rotation in rotations])


def fit(method: str, rows: np.ndarray, bearings_deg: np.ndarray, seed: int = 0) -> Regressor:
    """The trained estimator as plain arrays. Its standard deviation is yet to be set."""
    need("sklearn")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of features that never vary, and of a network that is still improving
        machine, columns = fit_machine(method, rows, bearings_deg, seed)
    if method in ("svr", "kernel-ridge", "network"):
        scaler, last = machine[0], getattr(machine[1], "best_estimator_", machine[1])
        scaling = np.array([scaler.mean_, scaler.scale_])
        if method == "network":
            layers = (np.vstack(layer) for layer in zip(last.coefs_, last.intercepts_, strict=True))
            return Regressor(method, "layers", columns, (scaling, *layers))
        centres, intercept = (last.support_vectors_, last.intercept_[0]) if method == "svr" else (last.X_fit_, 0.0)
        arrays = scaling, centres, last.dual_coef_.ravel(), np.array([last.gamma, intercept])
        return Regressor(method, "kernel", columns, arrays)
    trees = [member.tree_ for member in getattr(machine, "estimators_", [machine])]
    tables = [
        np.column_stack([t.feature.clip(0), t.threshold, t.children_left, t.children_right, t.value.ravel()])
        for t in trees
    ]
    return Regressor(
        method, "forest", columns, (getattr(machine, "estimator_weights_", np.ones(1))[: len(trees)], *tables)
    )


def fit_machine(method: str, rows: np.ndarray, bearings_deg: np.ndarray, seed: int) -> tuple[Any, tuple[int, ...]]:
    """scikit-learn's fitted regressor, and the columns that it takes."""
    from sklearn import ensemble, feature_selection, kernel_ridge, model_selection, neural_network, pipeline, svm
    from sklearn.preprocessing import StandardScaler
    from sklearn.tree import DecisionTreeRegressor

    tree, error = DecisionTreeRegressor(max_depth=DEPTH, random_state=seed), "neg_mean_absolute_error"
    folds = model_selection.KFold(3, shuffle=True, random_state=seed)

    def scaled(machine: Any, **grid: list[float]) -> Any:
        search = model_selection.GridSearchCV(machine, {"gamma": [1e-3, 1e-2, 1e-1], **grid}, scoring=error, cv=folds)
        return pipeline.make_pipeline(StandardScaler(), search if grid else machine)

    selectors = {
        "k-best": feature_selection.SelectKBest(feature_selection.f_regression, k=NUM_BEST),
        "rfecv": feature_selection.RFECV(tree, cv=folds, scoring=error),
    }
    machines = {
        "svr": scaled(svm.SVR(), C=[1e1, 1e2, 1e3]),
        "kernel-ridge": scaled(kernel_ridge.KernelRidge(kernel="rbf"), alpha=[1e-2, 1e-1, 1]),
        "adaboost": ensemble.AdaBoostRegressor(tree, random_state=seed),
        "network": scaled(
            neural_network.MLPRegressor(
                hidden_layer_sizes=(32, 4), learning_rate_init=0.01, max_iter=500, random_state=seed
            )
        ),
    }
    columns = COLUMNS.get(method, list(range(NUM_FEATURES)))
    if method in selectors:
        columns = selectors[method].fit(rows, bearings_deg).get_support(indices=True).tolist()
    step = 1 + (len(rows) // MAX_KERNEL_TURNS if method in ("svr", "kernel-ridge") else 0)
    return machines.get(method, tree).fit(rows[::step, columns], bearings_deg[::step]), tuple(columns)
