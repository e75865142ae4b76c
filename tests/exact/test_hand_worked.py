"""Values worked by hand, and agreement with nengo-spa."""

import nengo_spa as spa
import numpy as np
import pytest
from numpy.testing import assert_allclose

import spikevsa as sv
from spikevsa.algebras.maps import fourier


def hrr(d):
    return sv.algebra("hrr", d)


def test_hrr_by_hand():
    assert_allclose(hrr(3).bind([1, 2, 3], [4, 5, 6]), [31, 31, 28])
    assert_allclose(hrr(4).unbind([4, 1, 2, 3], [0, 1, 0, 0]), [1, 2, 3, 4])
    assert_allclose(hrr(4).inverse([2, 1, 0, 0], exact=True), np.array([8, -4, 2, -1]) / 15)
    assert_allclose(hrr(3).power([0, 1, 0], 0.5), [2 / 3, 2 / 3, -1 / 3])
    assert_allclose(hrr(2).bundle([[3, 0], [0, 4]]), [0.6, 0.8])
    assert_allclose(hrr(2).bundle([[3, 0], [0, 4]], normalize=False), [3, 4])


def test_map_i_by_hand():
    alg = sv.algebra("MAP-I", 4)
    assert alg.bind([1, -1, 3, 1], [-1, -1, -1, 1]).tolist() == [-1, 1, -3, 1]
    assert alg.bundle([[1, 1, -1, 1], [1, -1, -1, 1]]).tolist() == [2, 0, -2, 2]
    assert alg.similarity([1, 1, 1, 1], [1, 1, 1, -1]) == 0.5
    assert alg.to_signal([1, -1, 3, 1]).tolist() == [0.5, -0.5, 1.5, 0.5]


@pytest.mark.parametrize("name", ["hrr", "map-i"])
def test_a_key_without_an_exact_inverse_is_refused(name):
    with pytest.raises(ValueError, match="no exact inverse"):
        sv.algebra(name, 4).inverse([1, 1, 0, 0], exact=True)


@pytest.mark.parametrize("d", [16, 17])
def test_unitary_bases_allow_fractional_powers(d):
    bases = hrr(d).random(50, seed=0, unitary=True)
    roots = hrr(d).power(bases, 0.5)
    assert_allclose(hrr(d).bind(roots, roots), bases, atol=1e-12)
    with pytest.raises(ValueError, match="unitary=True"):
        hrr(d).power(-bases, 0.5)


@pytest.mark.parametrize("d", [1, 2, 17, 64])
def test_hrr_agrees_with_nengo_spa(d):
    peer, (a, b) = spa.algebras.HrrAlgebra(), hrr(d).random(2, seed=d)
    assert_allclose(hrr(d).bind(a, b), peer.bind(a, b), atol=1e-14)
    assert_allclose(hrr(d).inverse(a), peer.invert(a))
    assert_allclose(hrr(d).power(a, -3), peer.binding_power(a, -3), atol=1e-13)


@pytest.mark.parametrize("d", [1, 2, 7, 256, 257, 258, 300, 315, 514, 1024, 2 * 7 * 67])
def test_the_sparse_fourier_transform_is_numpys(d):
    x = np.random.default_rng(d).normal(size=d)
    spectrum, pairs = np.fft.rfft(x, norm="ortho"), (d - 1) // 2
    expected = [
        *np.sqrt(2) * spectrum[1 : pairs + 1].view(float),
        spectrum[0].real,
        spectrum[-1].real,
    ]
    assert_allclose(fourier(d)(x), expected[:d], atol=1e-11)
    assert_allclose(fourier(d).T(fourier(d)(x)), x, atol=1e-11)


def test_the_fourier_transform_stays_sparse():
    assert sum(stage.size for stage in fourier(8191).stages) < 8191**2 / 20
