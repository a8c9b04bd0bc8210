import numpy as np
import pytest

from deepaoa_ros.estimators.features import decode, encode
from deepaoa_ros.estimators.network import Runtime
from deepaoa_ros.learning.scenes import draw_examples


def test_the_recipe_is_repeatable_and_learns():
    pytest.importorskip("tensorflow")
    from deepaoa_ros.learning.recipe import train

    examples = draw_examples(np.random.default_rng(99), 1000, 4, (0.15, 0.5))
    features, sines = encode(examples.subspaces, examples.spacings)
    first, second = (Runtime(train(num_rounds=2, seed=5))(features) for _ in range(2))
    assert np.array_equal(first, second)
    counts = np.isfinite(decode(first, sines)[0]).sum(axis=1)
    assert np.mean(counts == np.isfinite(examples.azimuths).sum(axis=1)) > 0.7
