"""Our vocabularies and algebras, used through nengo-spa's interface."""

import copy
import pickle

import nengo_spa as spa
import numpy as np
import pytest
from nengo_spa.algebras.base import ElementSidedness
from numpy.testing import assert_allclose, assert_array_equal

import spikevsa as sv

STOCK = {
    "hrr": spa.algebras.HrrAlgebra(),
    "vtb": spa.algebras.VtbAlgebra(),
    "tvtb": spa.algebras.TvtbAlgebra(),
}
WAYS = {
    "populate": lambda view: view.populate("BIRD; FISH") or view["FISH"],
    "look up": lambda view: view["FISH"],
    "parse": lambda view: view.parse("BIRD * 0 + FISH"),
    "subset": lambda view: view.create_subset(["CAT"])["FISH"],
    "copy": lambda view: copy.deepcopy(view)["FISH"],
    "pickle": lambda view: pickle.loads(pickle.dumps(view))["FISH"],
}


def largest_similarity(view):
    return (view.vectors @ view.vectors.T)[np.triu_indices(len(view), 1)].max()


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["hrr", "fhrr", "bsc", "mbat"])
def test_a_vector_depends_on_its_name_however_it_is_made(name, way):
    view = sv.spa_vocabulary(name, 32, seed=4)
    view.populate("CAT; DOG")
    plain = sv.Vocabulary(sv.algebra(name, 32), ["FISH"], seed=4)
    assert_allclose(WAYS[way](view).v, plain.algebra.to_signal(plain["FISH"]), atol=1e-15)


def test_symbols_made_after_loading_are_new(tmp_path):
    vocab = sv.Vocabulary(sv.algebra("hrr", 256))
    vocab.spa.populate("CAT; DOG")
    vocab.spa.add("EEL", vocab.spa.create_pointer())
    vocab.save(tmp_path / "v")
    loaded = sv.Vocabulary.load(tmp_path / "v")
    loaded.spa.add("ANT", loaded.spa.create_pointer())
    loaded.spa.populate("FISH; BIRD; CAT")
    assert len(loaded) == 6 and largest_similarity(loaded.spa) < 0.3
    assert_array_equal(loaded["CAT"], vocab["CAT"])


@pytest.mark.parametrize("name", STOCK)
def test_a_unitary_symbol_is_that_of_a_unitary_vocabulary(name):
    unitary = sv.Vocabulary(sv.algebra(name, 16), unitary=True)
    unitary.add("A")
    unitary.spa.populate("B")
    view = sv.spa_vocabulary(name, 16)
    view.populate("A.unitary(); B.unitary()")
    assert view.source == unitary
    assert (view["A"] ** 0.5).length() == pytest.approx(1)


def test_an_alias_stands_for_its_name_in_a_translation():
    vocab, other = (sv.Vocabulary(sv.algebra("hrr", d), seed=d) for d in (32, 64))
    vocab.add("New York")
    transform = vocab.spa.transform_to(other.spa, populate=True)
    assert list(other) == ["New York"]
    assert_allclose(transform @ vocab["New York"], other["New York"])


@pytest.mark.parametrize("name", ["hrr", "map-i"])
def test_max_similarity_is_obeyed(name):
    free, bounded = sv.spa_vocabulary(name, 64), sv.spa_vocabulary(name, 64)
    bounded.max_similarity = 0.1
    for view in (free, bounded):
        view.populate("; ".join(f"A{i}" for i in range(8)))
        view.populate("; ".join(f"U{i}.unitary()" for i in range(8)))
        view.parse(" + ".join(f"B{i}" for i in range(8)))
    assert largest_similarity(bounded) < 0.1 < largest_similarity(free)


@pytest.mark.parametrize("name", ["hrr", "vtb"])
def test_max_similarity_is_met_where_nengo_spa_gives_up(name):
    names = "; ".join(f"A{i}" for i in range(100))
    ours = sv.spa_vocabulary(name, 64, max_similarity=0.1)
    theirs = spa.Vocabulary(64, max_similarity=0.1, pointer_gen=np.random.RandomState(0))
    ours.populate(names)
    with pytest.warns(UserWarning, match="Could not create"):
        theirs.populate(names)
    assert largest_similarity(ours) < 0.1 < largest_similarity(theirs)
    assert_allclose(np.linalg.norm(ours.vectors, axis=1), 1)


@pytest.mark.parametrize("name", ["hrr", "map-i"])
def test_a_max_similarity_that_cannot_be_met_is_refused(name):
    view = sv.spa_vocabulary(name, 1, max_similarity=0.1)
    with pytest.raises(ValueError, match=r"max_similarity=0\.10"):
        view.populate("A; B; C")
    assert "C" not in view


def test_pointer_gen_and_strict_are_obeyed():
    view = sv.spa_vocabulary("hrr", 4)
    view.pointer_gen = spa.vector_generation.AxisAlignedVectors(4)
    view.populate("A")
    assert_array_equal([view["A"].v, view["B"].v], np.eye(4)[:2])
    with pytest.raises(KeyError, match="unknown symbol 'C'"):
        sv.spa_vocabulary("hrr", 4, strict=True)["C"]


def test_making_symbols_one_by_one_converts_each_only_once(monkeypatch):
    view, converted = sv.spa_vocabulary("hrr", 8), []
    to_signal = view.source.algebra.to_signal
    monkeypatch.setattr(
        type(view.source.algebra), "to_signal", lambda _, x: converted.append(x) or to_signal(x)
    )
    for index in range(300):
        view.populate(f"U{index}.unitary()")
        view[f"A{index}"]
    assert sum(map(np.size, converted)) < 3 * 8 * len(view)


def outcome(function, *args):
    try:
        return function(*args)
    except NotImplementedError:
        return np.nan


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", STOCK)
def test_every_operation_is_nengo_spas(name):
    ours, theirs = sv.spa_vocabulary(name, 16).algebra, STOCK[name]
    calls = []
    for a, b in np.random.default_rng(0).normal(size=(8, 2, 16)):
        calls += [("make_unitary", a), ("abs", a if name == "hrr" else -np.eye(4).ravel())]
        calls += [("bind", a, b), ("superpose", a, b), ("binding_power", a, -2)]
        calls += [("get_binding_matrix", a, swap) for swap in (False, True)]
        calls += [("invert", a, side) for side in ElementSidedness]
    for side in ElementSidedness:
        elements = "identity", "negative_identity", "zero", "absorbing"
        calls += [(f"{element}_element", 16, side) for element in elements]
        calls += [("get_inversion_matrix", 16, side)]
    for method, *args in calls:
        results = [outcome(getattr(algebra, method), *args) for algebra in (ours, theirs)]
        assert_allclose(*results, atol=1e-10, err_msg=method)
    positive = ours.create_vector(16, {"positive"}, rng=np.random.RandomState(0))
    assert theirs.sign(positive).is_positive()


def test_plates_variant_does_not_borrow_hrrs_elements():
    view = sv.Vocabulary(sv.algebra("hrr", 16, commutative=False)).spa
    for name in ("Identity", "AbsorbingElement"):
        with pytest.raises(sv.UnsupportedError):
            view[name]


def test_a_pickle_holds_only_the_symbols():
    fresh, used = (sv.Vocabulary(sv.algebra("hrr", 8)) for _ in range(2))
    names = [f"A{i}" for i in range(10)]
    fresh.add(*names)
    for name in names:
        used.spa.populate(name)
    assert len(pickle.dumps(used)) == len(pickle.dumps(fresh))
    assert pickle.loads(pickle.dumps(used.spa)).algebra is used.spa.algebra
