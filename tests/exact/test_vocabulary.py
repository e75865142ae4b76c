import copy
import subprocess
import sys
from pathlib import Path

import nengo_spa as spa
import numpy as np
import pytest

import spikevsa as sv

NAMES = ["dog", "New York", "Été", "猫", "7", "NA", "", "a\0", "\ud800", "Sv_dog", "Identity"]
HRR = sv.algebra("hrr", 32)


def test_any_string_is_a_name(tmp_path):
    vocab = sv.Vocabulary(HRR, NAMES, seed=3)
    vocab.add("own", vectors=np.arange(32))
    vocab.save(tmp_path / "symbols")
    loaded = sv.Vocabulary.load(tmp_path / "symbols")
    assert list(loaded) == [*NAMES, "own"]
    assert loaded == vocab
    assert loaded.cleanup(vocab.vectors + 0.01) == list(vocab)
    loaded.add("later")
    assert (loaded["later"] == sv.Vocabulary(HRR, ["later"], seed=3)["later"]).all()


def test_version_1_files_still_open():
    vocab = sv.Vocabulary.load(Path(__file__).with_name("vocabulary-v1.npz"))
    assert (vocab.algebra, vocab.seed) == (sv.algebra("map-i", 4), 5)
    assert {name: vector.tolist() for name, vector in vocab.items()} == {
        "猫": [1, -1, -1, 1],
        "New York": [3, 0, 1, -2],
    }


def test_a_vector_depends_only_on_the_seed_and_the_name():
    code = (
        "import spikevsa as sv; print(sv.Vocabulary(sv.algebra('hrr', 32), ['b', 'a'], 1)['a'][0])"
    )
    elsewhere = float(subprocess.check_output([sys.executable, "-c", code]))
    assert sv.Vocabulary(HRR, ["a", "c"], seed=1)["a"][0] == elsewhere
    assert sv.Vocabulary(HRR, ["a"], seed=2)["a"][0] != elsewhere


def test_an_unknown_name_suggests_the_nearest():
    vocab = sv.Vocabulary(HRR, ["DOG", "CAT"])
    with pytest.raises(KeyError, match=r"'DGO'.*'DOG'"):
        vocab["DGO"]
    assert list(vocab) == ["DOG", "CAT"]


@pytest.mark.parametrize(
    ("names", "vectors", "cause"),
    [
        (["x"], np.ones(31), "32 elements"),
        (["x", "y"], [np.ones(32), np.full(32, np.nan)], "NaN"),
        (["x", "y"], np.ones(32), "2 names"),
        (["x", "DOG"], np.ones((2, 32)), "already has"),
        (["x", 7], None, "must be a string"),
    ],
)
def test_a_failed_add_changes_nothing(names, vectors, cause):
    vocab = sv.Vocabulary(HRR, ["DOG"])
    with pytest.raises((ValueError, TypeError), match=cause):
        vocab.add(*names, vectors=vectors)
    assert vocab == sv.Vocabulary(HRR, ["DOG"])


def test_vectors_cannot_be_changed_by_accident():
    with pytest.raises(ValueError, match="read-only"):
        sv.Vocabulary(HRR, ["a"])["a"][0] = 1


def test_100_000_symbols_added_one_by_one_are_rarely_copied():
    vocab, stores = sv.Vocabulary(sv.algebra("map-i", 8)), {}
    for index in range(100_000):
        vocab.add(str(index))
        stores[id(vocab.vectors.base)] = vocab.vectors.base
    assert sum(map(len, stores.values())) < 5 * len(vocab)
    assert len(vocab.spa) == 100_000


def test_every_damaged_file_is_refused_or_reads_the_same(tmp_path):
    vocab, path = sv.Vocabulary(sv.algebra("hrr", 4), ["a", "b"]), tmp_path / "v"
    vocab.save(path)
    good = path.read_bytes()
    for index in range(len(good)):
        for damaged in (
            good[:index],
            good[:index] + bytes([good[index] ^ 0x11]) + good[index + 1 :],
        ):
            path.write_bytes(damaged)
            try:
                assert sv.Vocabulary.load(path) == vocab
            except ValueError as error:
                assert "damaged" in str(error)


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    sv.Vocabulary(HRR, ["old"]).save(tmp_path / "v")
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        sv.Vocabulary(HRR, ["new"]).save(tmp_path / "v")
    assert [path.name for path in tmp_path.iterdir()] == ["v"]
    assert list(sv.Vocabulary.load(tmp_path / "v")) == ["old"]


def test_the_nengo_spa_view_is_live_and_names_are_valid():
    vocab = sv.Vocabulary(sv.algebra("map-i", 16), NAMES)
    view = vocab.spa
    assert len(set(view)) == len(NAMES)
    for name, key in zip(NAMES, view, strict=True):
        assert spa.vocabulary.valid_sp_regex.match(key)
        assert (view.parse(key).v == vocab[name] / 4).all()
    vocab.add("A", "B")
    view.populate("C = A * B")
    assert (vocab["C"] == vocab["A"] * vocab["B"]).all()
    assert next(copy.deepcopy(view.pointer_gen)).shape == (16,)


@pytest.mark.parametrize("name", ["hrr", "fhrr", "bsc", "bsdc-s"])
def test_zero_is_near_no_symbol(name):
    vocab = sv.Vocabulary(sv.algebra(name, 32), ["a", "b"])
    zero = vocab.algebra.from_signal(np.zeros(vocab.algebra.size))
    assert vocab.cleanup(zero) is None
    assert vocab.cleanup([vocab["b"], zero]) == ["b", None]
    np.testing.assert_array_equal(vocab.nearest(zero), zero)
    np.testing.assert_array_equal(vocab.nearest([vocab["b"], zero]), [vocab["b"], zero])
