"""Add and count by binding. The number n is one vector bound to itself n times.

Binding two numbers adds them. Feeding the sum back as one of them, with 1 as the other, counts.
"""

import numpy as np

import spikevsa as sv

LARGEST = 20


def make(algebra="hrr", dimensions=256, sums=20, seed=0):
    """The adder, its numbers and its trials."""
    numbers = sv.structures.Integers(sv.algebra(algebra, dimensions), LARGEST + 1, "binding", seed)
    total = numbers.add(sv.Input("a", numbers.vocab), sv.Input("b", numbers.vocab)).named("a + b")
    a, b = np.random.default_rng(seed).integers(LARGEST // 2 + 1, size=(2, sums)).astype(str)
    circuit = sv.Circuit(numbers.vocab.nearest(total).named("answer"), seed=seed)
    return circuit, numbers.vocab, {"a": list(a), "b": list(b)}


def main(algebra="hrr", dimensions=256, sums=20, seed=0):
    circuit, vocab, trials = make(algebra, dimensions, sums, seed)
    right = [str(int(a) + int(b)) for a, b in zip(trials["a"], trials["b"], strict=True)]
    results = {"neurons": circuit.n_neurons}
    results["sums"] = [f"{a}+{b}" for a, b in zip(trials["a"], trials["b"], strict=True)]
    with circuit.simulate() as spiking:
        for side, add in {"exact": circuit.exact, "spiking": spiking}.items():
            answers, counted = vocab.cleanup(add(trials)), [vocab["0"]]
            for _ in range(LARGEST):
                counted.append(add(a=counted[-1], b="1"))
            results[f"{side} sums"], results[f"{side} count"] = answers, vocab.cleanup(counted)
            results[f"{side}_accuracy"] = np.mean(np.array(answers) == right)
    title = ",  ".join(f"{a} + {b}" for a, b in zip(trials["a"][:4], trials["b"], strict=False))
    return results, circuit.compare({k: x[:4] for k, x in trials.items()}).plot(vocab, title=title)


if __name__ == "__main__":
    sv.run_script(main)
else:  # Nengo GUI
    circuit, _, trials = make()
    model = sv.live(circuit, trials)
