import json
import subprocess
import sys

import pytest

from spikevsa.experiments.tables import read_table

CLEAN = 'name,capital,code\nFrance,Paris,FR\nNamibia,Windhoek,NA\nCuraçao,,"C,W"\n'
RECORDS = [
    {"name": "France", "capital": "Paris", "code": "FR"},
    {"name": "Namibia", "capital": "Windhoek", "code": "NA"},
    {"name": "Curaçao", "code": "C,W"},
]


@pytest.fixture
def spikevsa(tmp_path):
    (tmp_path / "table.csv").write_text(CLEAN, "utf-8")

    def run(*arguments):
        command = [sys.executable, "-m", "spikevsa", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_demo_prints_both_answers_and_saves_a_figure(spikevsa, tmp_path):
    lines = spikevsa("demo").stdout.splitlines()
    assert lines[3].split()[1:5] == ["object", "chocolate", "chocolate", "chocolate"]
    assert (tmp_path / "spikevsa-demo.png").read_bytes().startswith(b"\x89PNG")


def test_recall_prints_one_json_object(spikevsa):
    result = json.loads(spikevsa("recall", "table.csv", "--algebra", "MAP-I", "--json").stdout)
    assert (result["queries"], result["exact_accuracy"], result["spiking_accuracy"]) == (8, 1, 1)
    assert result["error"] < 0.05 and 0 < result["latency"] < 0.06 and result["neurons"] > 0


def test_names_are_never_markup(spikevsa, tmp_path):
    (tmp_path / "odd.csv").write_text("$\\a$,b\n$\\frac$,\x1b[31m猫\n_x,y\n", "utf-8")
    result = spikevsa("recall", "odd.csv")
    assert (result.returncode, result.stderr) == (0, "")
    assert "$\\frac$" in result.stdout and "\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("demo --algebra hhr", "unknown algebra 'hhr'"),
        ("demo --dimensions 0", "dimension"),
        ("demo --dimensions 100000000", "GB"),
        ("demo --figure nowhere/x.png", "no folder"),
        ("recall missing.csv", "missing.csv"),
        ("recall table.csv --figure table.csv", "cannot save a figure"),
    ],
)
def test_mistakes_get_one_line(spikevsa, arguments, cause):
    result = spikevsa(*arguments.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace(",", ";").replace('"C;W"', "C,W").encode(),
        CLEAN.replace(",", "\t").replace('"C\tW"', "C,W").encode(),
        ("Countries,,\n\n" + CLEAN.replace("\n", ",\n,,,\n")).encode(),
        CLEAN.replace(",P", " , P").encode(),
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    assert read_table(tmp_path / "t.csv") == RECORDS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "needs a header"),
        (b"a,b\n", "needs a header"),
        (b"a,b,A\n1,2,3\n", "2 columns are named 'a'"),
        (b"a,b\n1,2\n1,2,3\n", "line 3: '3' is in a column that has no name"),
        (b'a,b\n1,2\n1,"2\n3,4\n', "not a readable table"),
        (bytes(range(256)) * 4, "not a text file"),
    ],
)
def test_ambiguous_tables_are_refused(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        read_table(tmp_path / "t.csv")


def test_utf_8_is_never_taken_for_another_encoding(tmp_path):
    name = "Rifi \U0001f468\u200d\U0001f52c \u2705"
    (tmp_path / "t.csv").write_text(f"name,code\n{name},FR\n", "utf-8")
    assert read_table(tmp_path / "t.csv") == [{"name": name, "code": "FR"}]


def test_capacity_agrees_with_a_published_table(spikevsa):
    answer = json.loads(
        spikevsa("capacity", "--algebra", "map-i", "--pairs", "15", "--json").stdout
    )
    assert answer["dimensions"] == pytest.approx(493, rel=0.1)  # Schlegel, Neubert and Protzel.
    assert answer["spiking_recall"] >= 0.99
