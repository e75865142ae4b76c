"""See two coloured shapes, hold them in memory, and say which colour a shape had."""

import numpy as np

import spikevsa as sv

COLOURS = ["Red", "Blue", "Green", "Yellow", "Black", "White"]
SHAPES = ["Circle", "Square", "Star", "Triangle"]


def make(algebra="hrr", dimensions=256, scenes=8, seed=0):
    """The circuit, its colours, its trials, and the right answer in each trial."""
    algebra, rng = sv.algebra(algebra, dimensions), np.random.default_rng(seed)
    colours = sv.Vocabulary(algebra, COLOURS, seed)
    shapes = sv.Vocabulary(algebra, dict(zip(SHAPES, algebra.random(4, rng), strict=True)))

    pairs = [
        (sv.Input(f"colour {i}", colours) * sv.Input(f"shape {i}", shapes)).named(f"object {i}")
        for i in (1, 2)
    ]
    scene = sum(pairs).memory(sv.Number("load")).named("memory")
    answer = colours.nearest((scene / sv.Input("question", shapes)).named("unbind"))
    circuit = sv.Circuit(answer.named("answer"), seed=seed)

    def draw():
        return [rng.choice(names, 2, replace=False).tolist() for names in (COLOURS, SHAPES)]

    rows, right = [], []
    for _ in range(scenes):  # Each is loaded once, and asked about while others are in view.
        held = draw()
        for (colour, shape), load, asked in [(held, 1, 0), (draw(), 0, 1), (draw(), 0, 0)]:
            rows.append((colour[0], shape[0], colour[1], shape[1], load, held[1][asked]))
            right.append(held[0][asked])
    names = ["colour 1", "shape 1", "colour 2", "shape 2", "load", "question"]
    return circuit, colours, dict(zip(names, zip(*rows, strict=True), strict=True)), right


def main(algebra="hrr", dimensions=0, scenes=8, seed=0):
    """The dimension is 256 unless given, or 16 for TPR."""
    dimensions = dimensions or (16 if algebra.lower() == "tpr" else 256)
    circuit, colours, trials, right = make(algebra, dimensions, scenes, seed)
    comparison = circuit.compare(trials)
    answers = {"exact": colours.cleanup(circuit.exact(trials))}
    answers["spiking"] = comparison.output.names(colours)
    results = {"neurons": comparison.neurons, "questions": len(right)}
    results["first answers"] = {side: x[:6] for side, x in {"right": right, **answers}.items()}
    for side, names in answers.items():
        results[f"{side}_accuracy"] = np.mean(np.array(names) == right)
    results["error"] = {stage.label: stage.error for stage in comparison.stages}
    return results, comparison.plot(colours)


if __name__ == "__main__":
    sv.run_script(main)
else:  # Nengo GUI
    circuit, _, trials, _ = make()
    model = sv.live(circuit, trials)
