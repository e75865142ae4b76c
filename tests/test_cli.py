import json
import subprocess
import sys

import pytest

CLEAN = 'name,capital,code\nFrance,Paris,FR\nNamibia,Windhoek,NA\nCuraçao,,"C,W"\n'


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
    assert [result["table"][x] for x in ("encoding", "separator", "header")] == ["utf-8", ",", 1]
    assert result["error"] < 0.05 and 0 < result["latency"] < 0.06 and result["neurons"] > 0


def test_recall_shows_how_it_read_the_table_and_takes_options(spikevsa, tmp_path):
    (tmp_path / "t.txt").write_bytes("rok:2024\nimię:miasto\nPaweł:Łódź\n".encode("cp1250"))
    lines = spikevsa(
        "recall", "t.txt", "--encoding=cp1250", "--separator=:", "--header=2"
    ).stdout.splitlines()
    assert lines[0] == "1 record; cp1250, separated by ':'; header on line 2; lines skipped: 1"
    assert lines[4].split()[1:3] == ["miasto", "Łódź"]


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


def test_capacity_agrees_with_a_published_table(spikevsa):
    answer = json.loads(
        spikevsa("capacity", "--algebra", "map-i", "--pairs", "15", "--json").stdout
    )
    assert answer["dimensions"] == pytest.approx(493, rel=0.1)  # Schlegel, Neubert and Protzel.
    assert answer["spiking_recall"] >= 0.99
