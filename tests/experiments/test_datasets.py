import pytest

import spikevsa as sv

HEADER = "@relation r\n@attribute f numeric\n@attribute y {0,1}\n@attribute g numeric\n@data\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d-train.arff", HEADER + "{0 2,1 1}\n{2 3}\n"),
        ("d.ARFF", (HEADER + "2,1,0\n\n0,0,3\n").upper().replace(" Y ", " y ")),
        ("d.arff", "\ufeff" + (HEADER + "{0 2,1 1}\n{2 3}\n% a comment\n").replace("\n", "\r\n")),
        ("d.txt", "2 2 1\n0 0:2\n 1:3\n"),
    ],
)
def test_each_format_gives_the_same_tables(tmp_path, name, text):
    (tmp_path / "d.xml").write_text('<labels><label name="y"/></labels>')
    (tmp_path / name).write_bytes(text.encode())
    features, labels = sv.read_multilabel(tmp_path / name)
    assert (features.toarray().tolist(), labels.toarray().tolist()) == (
        [[2, 0], [0, 3]],
        [[1], [0]],
    )


def test_bad_files_name_the_cause(tmp_path):
    (tmp_path / "d.txt").write_text("3 2 1\n0 0:2\n")
    with pytest.raises(ValueError, match="counts in its first line"):
        sv.read_multilabel(tmp_path / "d.txt")
    with pytest.raises(FileNotFoundError, match="wordnet-base"):
        sv.read_wordnet(tmp_path)
    (tmp_path / "data.noun").write_text("  licence\n0001 05 n\n")
    with pytest.raises(ValueError, match="line 2"):
        sv.read_wordnet(tmp_path)
