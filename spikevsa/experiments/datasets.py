"""Readers for the public data sets that the models use."""

from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from scipy import sparse

from spikevsa.files import PathLike

_PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}


class Synset(NamedTuple):
    """One sense in WordNet. ``edges`` are (pointer symbol, target's key) pairs."""

    words: list[str]
    edges: list[tuple[str, str]]


def read_wordnet(folder: PathLike) -> dict[str, Synset]:
    """The synsets in WordNet's ``data.*`` files, by part of speech (n, v, a, r) and offset."""
    synsets = {}
    for part, suffix in _PARTS.items():
        if not (path := Path(folder, f"data.{suffix}")).is_file():
            raise FileNotFoundError(
                f"there is no WordNet in {folder}: {path.name} is missing. Install Debian's "
                "wordnet-base, or name the 'dict' folder of WordNet 3.0"
            )
        for number, line in enumerate(path.read_text("latin-1").splitlines(), 1):
            if line[:1].strip():  # The licence's lines start with spaces.
                try:
                    fields = line.partition("|")[0].split()
                    end = 4 + 2 * int(fields[3], 16)
                    starts = range(end + 1, end + 1 + 4 * int(fields[end]), 4)
                    edges = [
                        (fields[i], fields[i + 2].replace("s", "a") + fields[i + 1]) for i in starts
                    ]
                except (IndexError, ValueError):
                    raise ValueError(f"{path}, line {number}: this is not a synset") from None
                words = [word.partition("(")[0].replace("_", " ") for word in fields[4:end:2]]
                synsets[part + fields[0]] = Synset(words, edges)
    return synsets


def read_multilabel(path: PathLike) -> tuple[Any, Any]:
    """The sparse features and the sparse 0/1 labels of a multi-label data set.

    The file is in the Extreme Classification Repository's text format, or is Mulan's ARFF, with the
    XML file that names the labels beside it. Needs the ``models`` extra.
    """
    import arff

    path = Path(path)
    try:
        return _read_arff(path, arff) if path.suffix.lower() == ".arff" else _read_extreme(path)
    except (arff.ArffException, ElementTree.ParseError, ValueError) as error:
        raise ValueError(f"{path} is not a readable data set: {error}") from None


def _read_arff(path: Path, arff: Any) -> tuple[Any, Any]:
    stem = path.stem.removesuffix("-train").removesuffix("-test")
    tags = ElementTree.parse(path.with_name(f"{stem}.xml")).getroot().iter()
    labels = {tag.get("name") for tag in tags} - {None}
    text = path.read_text("utf-8-sig")
    is_sparse = text.rstrip().endswith("}")
    data = arff.loads(text, return_type=arff.COO if is_sparse else arff.DENSE)
    is_label = np.array([name in labels for name, _ in data["attributes"]])
    if is_label.sum() != len(labels):
        raise ValueError(f"it lacks some of the labels in {stem}.xml")
    if is_sparse:
        values, rows, columns = data["data"]
        shape = sum(line.lstrip()[:1] == "{" for line in text.splitlines()), len(is_label)
        table = sparse.csr_matrix((np.array(values, float), (rows, columns)), shape)
    else:
        table = sparse.csr_matrix(np.array(data["data"], float))
    if np.isnan(table.data).any():
        raise ValueError("it has missing values")
    return table[:, ~is_label], table[:, is_label]


def _read_extreme(path: Path) -> tuple[Any, Any]:
    from sklearn.datasets import load_svmlight_file
    from sklearn.preprocessing import MultiLabelBinarizer

    header, _, body = path.read_text("utf-8-sig").lstrip().partition("\n")
    if len(counts := header.split()) != 3:
        raise ValueError("its first line must count the examples, features and labels")
    examples, n_features, n_labels = map(int, counts)
    features, labels = load_svmlight_file(
        BytesIO(body.encode()), n_features=n_features, multilabel=True, zero_based=True
    )
    if len(labels) != examples or any(not 0 <= x < n_labels for row in labels for x in row):
        raise ValueError("its rows do not agree with the counts in its first line")
    binarizer = MultiLabelBinarizer(classes=range(n_labels), sparse_output=True)
    return features, binarizer.fit_transform(labels).astype(float)
