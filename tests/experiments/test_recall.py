import numpy as np
import pytest

import spikevsa as sv
from spikevsa import measures


@pytest.mark.parametrize("name", [name for name in sv.ALGEBRAS if name != "bsdc-cdt"])
def test_every_algebra_that_can_unbind_recalls_a_sentence(name):
    sentence = {"subject": "Alex", "verb": "likes", "object": "chocolate"}
    result = sv.recall([sentence, {"subject": "Sam"}], name)
    assert [answer.spiking for answer in result.answers] == [*sentence.values(), "Sam"]
    assert result.summary()["error"] < 0.1


def test_an_algebra_that_cannot_unbind_says_so():
    with pytest.raises(sv.UnsupportedError, match="no unbinding"):
        sv.recall([{"a": "b"}], "bsdc-cdt")


@pytest.mark.parametrize("batch", [1, 5])
def test_a_runner_answers_as_the_twin_does(batch):
    algebra = sv.algebra("fhrr", 16)
    circuit, (a, b) = (
        sv.Circuit("a * b", algebra, ["a", "b"]),
        algebra.random(14, 0).reshape(2, 7, -1),
    )
    with circuit.simulate(batch) as spiking:
        assert measures.error(*map(algebra.to_signal, (spiking(a=a, b=b), a * b))) < 0.03
        assert np.abs(spiking(a=a[0], b=b[1]) - a[0] * b[1]).max() < 0.1


def test_crosstalk_is_not_invented_for_a_mapping_and_not_missed_after_a_cleanup():
    vocab = sv.Vocabulary(sv.algebra("hrr", 256), list("abcdef"), unitary=True)
    x, y = sv.Input("x", vocab), sv.Input("y", vocab)
    cue = (vocab.nearest(x) + 0.5 * sv.Symbol("f", vocab)).named("cue")
    circuit = sv.Circuit({"mapping": x / y, "answer": vocab.nearest(cue)})
    comparison = circuit.compare({"x": "a", "y": "b"})
    assert comparison["mapping"].crosstalk == pytest.approx(0)
    assert comparison["cue"].crosstalk == pytest.approx(0.5, abs=0.05)
