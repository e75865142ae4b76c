"""Properties of all fourteen algebras, and values that pin each one down."""

from itertools import permutations

import nengo_spa as spa
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spikevsa as sv
from spikevsa.algebras import ALGEBRAS

UNBINDING = [name for name in ALGEBRAS if name != "bsdc-cdt"]
COMMUTATIVE = [name for name in UNBINDING if ALGEBRAS[name].commutative]
PRODUCTS = [name for name in UNBINDING if not ALGEBRAS[name].clean_keys]


def make(name, **options):
    return sv.algebra(name.upper(), 100 if name == "tpr" else 900, **options)


@pytest.fixture(params=ALGEBRAS)
def alg(request):
    return make(request.param)


def test_signals_have_length_1_and_round_trip(alg):
    x = alg.random(20, seed=0)
    assert x.shape == (20, alg.dimensions)
    assert_allclose(np.linalg.norm(alg.to_signal(x), axis=1), 1, atol=0.06)
    noisy = alg.to_signal(x) + 0.01
    assert_allclose(alg.to_signal(alg.from_signal(noisy)), noisy)
    assert_allclose(alg.search(x, x[:5]), alg.similarity(x[:, None], x[:5]), atol=1e-12)
    assert_allclose(
        alg.similarity(x[0], x),
        sv.measures.cosine(alg.to_signal(x[0]), alg.to_signal(x)),
        atol=1e-12,
    )


def test_leading_axes_broadcast(alg):
    values, keys = alg.random(3, seed=0)[:, None], alg.random(2, seed=1)
    expected = [[alg.bind(value, key) for key in keys] for value in values[:, 0]]
    assert_allclose(alg.bind(values, keys), expected, atol=1e-12)


@pytest.mark.parametrize("name", UNBINDING)
def test_unbinding_undoes_binding(name):
    alg = make(name)
    values, keys = alg.random(10, seed=0), alg.random(10, seed=1)
    bound = alg.bind(values, keys)
    assert alg.similarity(alg.unbind(bound, keys), values).min() > 0.6
    assert alg.similarity(alg.unbind(bound, keys[::-1]), values).mean() < 0.3
    assert_allclose(alg.unbind(bound, keys, exact=True), values, atol=1e-8)
    if name not in ("tpr", "mbat"):
        assert_allclose(alg.bind(bound, alg.inverse(keys)), alg.unbind(bound, keys), atol=1e-12)


@pytest.mark.parametrize("commutative", [None, False])
@pytest.mark.parametrize("name", PRODUCTS)
def test_the_forms_that_neurons_compute_are_the_operations(name, commutative):
    alg = make(name, commutative=commutative)
    value, key = alg.random(2, seed=0)
    bound = alg.bind(value, key)
    assert alg.similarity(alg.recover_key(bound, value), key) > 0.6
    for form, operation, operands in [
        (alg.binding_form(), alg.bind, (value, key)),
        (alg.unbinding_form(), alg.unbind, (bound, key)),
        (alg.recovery_form(), alg.recover_key, (bound, value)),
    ]:
        a, b = map(alg.to_signal, operands)
        assert_allclose(form(a, b), alg.to_signal(operation(*operands)), atol=1e-12)
        assert_allclose([np.mean(form.left(a) ** 2), np.mean(form.right(b) ** 2)], 1, atol=0.3)


@pytest.mark.parametrize("name", COMMUTATIVE)
def test_plates_variant_does_not_commute(name):
    plain, variant = make(name), make(name, commutative=False)
    a, b = plain.random(2, seed=0)
    assert plain.similarity(plain.bind(a, b), plain.bind(b, a)) == pytest.approx(1)
    assert variant.similarity(variant.bind(a, b), variant.bind(b, a)) < 0.2
    assert variant.similarity(variant.unbind(variant.bind(a, b), b), a) > 0.6


@pytest.mark.parametrize("normalize", [True, False])
def test_bundles_resemble_their_parts_until_they_are_removed(alg, normalize):
    x = alg.random(4, seed=0)
    bundle = alg.bundle(x, normalize)
    assert alg.similarity(bundle, x).min() > 0.25
    rest = alg.similarity(alg.remove(bundle, x[0], normalize), x)
    assert abs(rest[0]) < 0.3 and rest[1:].min() > 0.25
    assert_allclose(alg.to_signal(alg.bundle(x, False)), alg.to_signal(x).sum(axis=0), atol=1e-12)


def test_braids_hide_are_independent_and_keep_the_domain(alg):
    x = alg.random(20, seed=0)
    assert_array_equal(alg.braid(alg.braid(x, 5), -5), x)
    assert_array_equal(alg.braid(alg.braid(x, 2), 1), alg.braid(x, 3))
    for other in (x, alg.braid(x, 2), alg.braid(x, which=1), np.roll(x, 1, axis=1)):
        assert alg.similarity(alg.braid(x), other).mean() < 0.12
    assert_allclose(alg.braiding(2, 1) @ alg.to_signal(x[0]), alg.to_signal(alg.braid(x[0], 2, 1)))
    if alg.name == "bsdc-seg":
        assert (alg.braid(x).reshape(20, 30, 30).sum(axis=-1) == 1).all()


@pytest.mark.parametrize("name", [name for name in PRODUCTS if name != "tpr"])
def test_powers_are_repeated_binding(name):
    alg = make(name)
    x = alg.random(seed=0, unitary=True)
    assert_allclose(alg.power(x, [1, 3]), [x, alg.bind(alg.bind(x, x), x)], atol=1e-10)
    assert_allclose(alg.bind(x, alg.power(x, 0)), x, atol=1e-10)
    assert_allclose(alg.power(x, -1), alg.inverse(x), atol=1e-10)
    if name in ("hrr", "fhrr", "tvtb"):
        assert_allclose(alg.bind(alg.power(x, 0.3), alg.power(x, 0.7)), x, atol=1e-8)


def test_bad_vectors_are_refused(alg):
    x = alg.random(seed=0)
    for operation in (alg.bind, alg.similarity, lambda a, b: alg.bundle([b, b])):
        with pytest.raises(ValueError, match="elements"):
            operation(x, x[:-1])
        with pytest.raises(ValueError, match="NaN"):
            operation(x, np.append(x[1:], np.nan))


def test_every_algebra_saves_and_loads(alg, tmp_path):
    vocab = sv.Vocabulary(alg, ["a", "b"])
    vocab.add("both", vectors=alg.bundle(vocab.vectors, normalize=False))
    vocab.save(tmp_path / "v")
    assert sv.Vocabulary.load(tmp_path / "v") == vocab
    assert_array_equal(vocab["both"], alg.bundle(vocab.vectors[:2], normalize=False))


@pytest.mark.parametrize(
    ("name", "operation"),
    [
        ("bsdc-cdt", lambda alg, x: alg.unbind(x, x)),
        ("bsdc-cdt", lambda alg, x: alg.inverse(x)),
        ("mbat", lambda alg, x: alg.inverse(x)),
        ("mbat", lambda alg, x: alg.recover_key(x, x)),
        ("map-b", lambda alg, x: alg.power(x, 0.5)),
        ("tpr", lambda alg, x: alg.power(x, 2)),
    ],
)
def test_a_missing_operation_says_so(name, operation):
    with pytest.raises(sv.UnsupportedError, match=f"{name} has no"):
        operation(make(name), make(name).random(seed=0))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("name", "peer"), [("vtb", spa.algebras.VtbAlgebra()), ("tvtb", spa.algebras.TvtbAlgebra())]
)
def test_vtb_agrees_with_nengo_spa(name, peer):
    alg = sv.algebra(name, 25)
    a, b = alg.random(2, seed=0)
    assert_allclose(alg.bind(a, b), peer.bind(a, b), atol=1e-14)
    assert_allclose(alg.inverse(a), peer.invert(a))
    for n in (0, 3, -2):
        assert_allclose(alg.power(a, n), peer.binding_power(a, n), atol=1e-12)


def test_vtb_by_hand():
    alg, x, e = sv.algebra("vtb", 4), [1, 2, 3, 4], np.array([1, 0, 0, 1]) / np.sqrt(2)
    assert_allclose(alg.bind(x, e), x)
    assert_allclose(alg.bind(e, x), [1, 3, 2, 4])
    with pytest.raises(ValueError, match="25 or 36"):
        sv.algebra("vtb", 32)


def test_majorities():
    for order in permutations([[1, 1, 0], [1, 0, 1], [0, 1, 1]]):
        assert sv.algebra("bsc", 3).bundle(order).tolist() == [1, 1, 1]
    ties = np.array([sv.algebra("map-b", 2, seed=s).bundle([[1, 1], [1, -1]]) for s in range(400)])
    assert set(ties[:, 0]) == {1} and set(ties[:, 1]) == {-1, 1} and abs(ties[:, 1].mean()) < 0.15
    assert abs(sv.algebra("fhrr", 1).bundle([[1], [-1]])[0]) == 1
    assert sv.algebra("fhrr", 1).similarity([0], [1]) == 0
    assert sv.algebra("map-c", 2).bundle([[0.9, 0.1], [0.9, 0.1], [-0.9, 0.9]]).tolist() == [0.9, 1]


@pytest.mark.parametrize("name", ["map-b", "bsc"])
def test_ties_ignore_order_and_batching_and_do_not_make_bundles_alike(name):
    alg = sv.algebra(name, 4096)
    x = alg.random(8, seed=0).reshape(2, 4, -1)
    x[1, 2:] = alg.from_signal(-alg.to_signal(x[0, 2:]))  # Nothing but ties.
    bundles = alg.bundle(x)
    assert_array_equal(bundles, [alg.bundle(x[::-1, i]) for i in range(4)])
    assert np.abs(alg.search(bundles, bundles) - np.eye(4)).max() < 0.07


def test_map_c_is_only_roughly_its_own_inverse():
    alg = sv.algebra("map-c", 100_000)
    a, b = alg.random(2, seed=0)
    assert alg.similarity(alg.unbind(alg.bind(a, b), b), a) == pytest.approx(5**0.5 / 3, abs=0.01)


def test_sparse_codes():
    shift, thin = sv.algebra("bsdc-s", 50), make("bsdc-cdt")
    assert set(shift.random(50, seed=0).sum(axis=1)) == {8}
    assert len(set(shift.shift(shift.random(50, seed=0)))) == 50
    a, b = thin.random(200, seed=0).reshape(2, 100, -1)
    assert (thin.bind(a, b) <= (a | b)).all()
    assert thin.bind(a, b).sum(axis=1).mean() == pytest.approx(30, rel=0.1)


def test_the_papers_three_constructions():
    tensor, tpr = sv.construct(5, "real", "pairs"), sv.algebra("tpr", 5)
    a, b = tpr.random(2, seed=0)
    assert_allclose(tensor.bind(a, b), np.outer(a, b).ravel())
    assert_allclose(tensor.unbind(tensor.bind(a, b), b), a)

    subsets = [frozenset(i for i in range(3) if n >> i & 1) for n in range(8)]
    lattice, basis = sv.construct(subsets, "real", frozenset.intersection), np.eye(8)
    assert_array_equal(lattice.bind(basis[0b011], basis[0b110]), basis[0b010])
    assert lattice.commutative and not tensor.commutative

    phasors, fhrr = sv.construct(6, "complex"), sv.algebra("fhrr", 6)
    a, b = fhrr.random(2, seed=0)
    assert_allclose(phasors.bind(a, b), fhrr.bind(a, b))
    assert phasors.similarity(a, b) == pytest.approx(np.vdot(a, b).real / 6)


@pytest.mark.parametrize("ring", ["real", "complex"])
@pytest.mark.parametrize("rule", ["diagonal", "pairs", lambda i, j: (i + 2 * j) % 7])
def test_constructed_algebras_have_matching_forms(ring, rule):
    alg = sv.construct(7, ring, rule)
    value, key = alg.random(2, seed=0)
    bound, signal = alg.bind(value, key), alg.to_signal
    assert_allclose(alg.binding_form()(signal(value), signal(key)), signal(bound), atol=1e-12)
    assert_allclose(
        alg.unbinding_form()(signal(bound), signal(key)), signal(alg.unbind(bound, key)), atol=1e-12
    )


def test_an_algebra_of_ones_own_needs_only_atoms_and_three_matrices(tmp_path):
    class Doubled(sv.Algebra):
        name = "doubled"

        def _sample(self, rng, shape):
            return rng.choice([-0.5, 0.5], shape)

        def _form(self):
            return sv.Product(*[2 * np.eye(self.dimensions)] * 2, np.eye(self.dimensions) / 2)

    alg = sv.algebra(Doubled, 4)
    assert alg.bind([1, 2, 3, 4], [0.5, -0.5, 0.5, 0.5]).tolist() == [1, -2, 3, 4]
    np.testing.assert_allclose(alg.inverse([0.5, -0.5, 0.5, 0.5]), [0.5, -0.5, 0.5, 0.5])
    sv.Vocabulary(alg, ["a"]).save(tmp_path / "v")
    with pytest.raises(ValueError, match="pass algebra="):
        sv.Vocabulary.load(tmp_path / "v")
    with pytest.raises(ValueError, match="do not share their channels"):
        sv.Product(np.eye(2), np.eye(3), np.eye(2))


def test_a_constructed_algebra_finds_its_inverse_if_it_has_one():
    cyclic = sv.construct(4, "real", lambda i, j: (i + j) % 4)
    np.testing.assert_allclose(cyclic.inverse([1, 2, 3, 4]), [1, 4, 3, 2])
    with pytest.raises(sv.UnsupportedError, match="inverse"):
        sv.construct(4, "real", min).inverse([1, 2, 3, 4])
