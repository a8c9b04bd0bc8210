import numpy as np
import pytest
from scenes import PAPER

from deepaoa_ros.estimators.network import Network
from deepaoa_ros.learning.scenes import draw_examples


def test_the_recipe_is_repeatable_and_learns():
    pytest.importorskip("tensorflow")
    from deepaoa_ros.learning.recipe import train

    examples = draw_examples(np.random.default_rng(99), 1000, PAPER.positions, True)
    first, second = (Network(PAPER, train("line4", 2, seed=5)).find_sources(examples.subspaces)[0] for _ in range(2))
    assert np.array_equal(first, second, equal_nan=True)
    assert np.mean(np.isfinite(first).sum(axis=1) == np.isfinite(examples.azimuths).sum(axis=1)) > 0.7
