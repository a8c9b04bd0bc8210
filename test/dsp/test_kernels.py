"""The compiled loops, against NumPy, SciPy and LAPACK."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import gaussian
from scipy import linalg, signal

from deepaoa_ros.kernels import matrices, polyphase, sources

seeds, sizes = st.integers(0, 2**32), st.integers(2, 16)


def covariances(rng, count, size, range_db=0.0):
    """With eigenvalues spread evenly over that range."""
    turns = np.linalg.qr(gaussian(rng, count, size, size))[0]
    return turns * 10 ** (rng.uniform(-range_db, 0, (count, 1, size)) / 10) @ turns.conj().swapaxes(1, 2)


@given(seeds, sizes, st.sampled_from([0, 1e-3, 10, 55]), st.sampled_from([1e-40, 1, 1e30]))
def test_eigenvalues_are_lapacks_and_eigenvectors_rebuild_the_matrix(seed, size, range_db, scale):
    stack = scale * covariances(np.random.default_rng(seed), 3, size, range_db)
    values, vectors = matrices.decompose(stack)
    assert np.allclose(values, np.linalg.eigvalsh(stack)[:, ::-1], rtol=1e-5, atol=0)
    assert abs(vectors * values[:, None] @ vectors.conj().swapaxes(1, 2) - stack).max() < 1e-5 * scale
    assert np.allclose(vectors @ vectors.conj().swapaxes(1, 2), np.eye(size))


@given(seeds, sizes)
def test_relative_eigenvalues_are_the_generalised_problems(seed, size):
    reference, *stack = covariances(np.random.default_rng(seed), 4, size, 30)
    expected = [linalg.eigh(matrix, reference, eigvals_only=True)[::-1] for matrix in stack]
    assert np.allclose(matrices.relative_eigenvalues(np.array(stack), reference), expected, rtol=1e-5, atol=0)


@given(seeds, sizes, st.integers(1, 200), st.sampled_from([np.complex64, complex]), st.integers(1, 2))
def test_the_mean_outer_product_of_any_length_type_and_stride(seed, size, length, dtype, stride):
    x = gaussian(np.random.default_rng(seed), 2, size, length).astype(dtype)[:, ::-1, ::stride]
    assert np.allclose(matrices.mean_outer(x), x @ x.conj().swapaxes(1, 2) / x.shape[2], atol=1e-5)


@given(seeds, st.integers(1, 16), st.integers(1, 21), st.integers(1, 7), st.integers(1, 300))
def test_decimating_is_convolving_and_dropping(seed, size, step, spans, count):
    rng, length = np.random.default_rng(seed), step * spans
    raw = rng.integers(-128, 128, ((count - 1) * step + length, 2 * size), np.int8)
    taps = gaussian(rng, 2, length).astype(np.complex64)
    taps += taps[:, ::-1].conj()
    taper = np.zeros((2, count * 2 * size), np.float32)
    taper[0] = 1 / (count * step)
    filtered, means = polyphase.decimate(raw, taps, step, taper)
    samples = raw.astype(float).view(complex)
    expected = [signal.convolve(samples, own[::-1, None], "valid")[::step].T for own in taps]
    assert np.allclose(filtered, expected, atol=0.01) and np.allclose(means, samples[: count * step].mean(0), atol=1e-3)


@given(seeds, st.integers(1, 3))
def test_power_shares_are_those_of_the_scene(seed, count):
    rng = np.random.default_rng(seed)
    azimuths, powers = np.array([-0.9, 0.1, 1.0]) + rng.uniform(-0.1, 0.1, 3), rng.uniform(1, 10, 3)
    azimuths[count:], powers[count:] = np.nan, 0
    waves = sources.steering(np.column_stack([np.zeros(5), 0.4 * np.arange(5)]), azimuths)
    covariance = (waves[:count].T * powers[:count] @ waves[:count].conj() + np.eye(5))[None]
    shares = sources.power_shares(covariance, matrices.decompose(covariance)[0], waves[None])
    assert np.allclose(shares, powers / powers.sum(), atol=1e-3)


def test_loops_that_check_no_index_refuse_shapes_that_do_not_fit():
    def zeros(*shape):
        return np.zeros(shape, np.complex64)

    for call in (
        lambda: polyphase.decimate(np.zeros((10, 2), np.int8), zeros(1, 8), 4, np.zeros((2, 4), np.float32)),
        lambda: polyphase.probe(np.zeros((10, 3, 2), np.int8), zeros(4, 1), 1, 0, 1),
        lambda: polyphase.mix(zeros(1, 4, 9), zeros(1, 4), zeros(1, 4), zeros(1, 8)),
        lambda: matrices.mean_of(zeros(2, 4, 4), np.zeros(2, bool)),
        lambda: matrices.relative_eigenvalues(zeros(2, 4, 4), np.eye(3)),
        lambda: matrices.decompose(zeros(1, 3, 4)),
    ):
        with pytest.raises(ValueError):
            call()
