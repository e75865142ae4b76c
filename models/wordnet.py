"""All of WordNet in spikes, after Crawford, Gingerich and Eliasmith.

Each synset has a random ID, and a pointer that binds each of its relations to the target's ID. One
network unbinds a relation from a pointer, and cleans the IDs up into their synsets' pointers.

Each query is answered in spikes. The script does the rest: it makes the pointers and sentences,
feeds answers back to climb the hierarchy, and decides when to stop.
"""

import time
from typing import NamedTuple

import numpy as np
from scipy import sparse, stats

import spikevsa as sv

RELATIONS = {
    "@": "class",
    "@i": "instance of",
    "#m": "member of",
    "#p": "part of",
    "#s": "substance of",
}
ROLES = [("n", 1), ("v", 1), ("n", 0.8), ("r", 0.6), ("a", 0.3), ("a", 0.3)]  # Kind, and chance.
PUBLISHED = {"single edge": 0.991, "hierarchy": 0.975, "surface": 0.957, "embedded": 0.956}
FOLDER = "/usr/share/wordnet"
HRR, NEURONS = sv.algebra("hrr", 512), 1_250_000


class Conditions(NamedTuple):
    unitary_relations: bool  # The roles of a sentence are always unitary.
    strength_spread: float  # Targets come out between this many times weaker and stronger than 1.
    rescaled: bool  # Whether an answer is given length 1 before it is fed back.
    seconds: float  # For a query.


CONDITIONS = {
    "crawford": Conditions(unitary_relations=False, strength_spread=1, rescaled=False, seconds=0.1),
    "improved": Conditions(
        unitary_relations=True, strength_spread=1.3, rescaled=True, seconds=0.04
    ),
}


class Knowledge:
    def __init__(self, synsets, seed, conditions=CONDITIONS["improved"]):
        self.conditions = conditions
        rng, self.names = np.random.default_rng(seed), list(synsets)
        index = {name: i for i, name in enumerate(self.names)}
        labels = [f"{synset.words[0]} {name}" for name, synset in synsets.items()]
        self.edges = [
            [(r, index[t]) for r, t in s.edges if r in RELATIONS] for s in synsets.values()
        ]
        relations = HRR.random(len(RELATIONS), rng, unitary=conditions.unitary_relations)
        roles = HRR.random(len(ROLES), rng, unitary=True)
        self.keys = dict(zip(RELATIONS, relations, strict=True)) | dict(enumerate(roles))
        self.ids, pointers = HRR.random(len(index), rng), HRR.random(len(index), rng)
        for relation in RELATIONS:
            pairs = [
                (i, t) for i, edges in enumerate(self.edges) for r, t in edges if r == relation
            ]
            where = np.reshape(pairs, (-1, 2)).astype(int).T
            links = sparse.csr_matrix((np.ones(len(pairs)), where), [len(index)] * 2)
            sources = np.unique(where[0])
            pointers[sources] += HRR.bind(links[sources] @ self.ids, self.keys[relation])
        self.pointers = pointers = pointers / np.linalg.norm(pointers, axis=1, keepdims=True)

        # Every target comes out, so that a search follows all parents at once. If their strengths
        # differ a little, one of them stands out as the answer.
        strengths = conditions.strength_spread ** rng.uniform(-1, 1, (len(index), 1))
        cue = sv.Input("pointer", HRR) / sv.Input("key", HRR, list(self.keys.values()))
        answer = cue.cleanup(
            sv.Vocabulary(HRR, dict(zip(labels, self.ids, strict=True))),
            output_vocab=sv.Vocabulary(HRR, dict(zip(labels, strengths * pointers, strict=True))),
            multiple=True,
            false_alarm=0.003,
        )
        self.circuit = sv.Circuit(
            answer, n_neurons=min(NEURONS, 207_000 + 40 * len(index)), seed=seed
        )

    def is_right(self, answers, targets):
        """The nearest pointer of all is a target's, with a cosine above 0.7."""
        cosines = (
            row
            for at in range(0, len(answers), 64)
            for row in HRR.search(answers[at : at + 64], self.pointers)
        )
        return [
            row.argmax() in t and row.max() > 0.7 for row, t in zip(cosines, targets, strict=True)
        ]

    def ancestors(self, synset):
        parents = {target for relation, target in self.edges[synset] if relation == "@"}
        return parents.union(*map(self.ancestors, parents))

    def single_edges(self, ask, rng, count=100):
        sources = rng.choice([i for i, edges in enumerate(self.edges) if edges], count)
        relations = [self.edges[i][rng.integers(len(self.edges[i]))][0] for i in sources]
        answers = ask(pointer=self.pointers[sources], key=[self.keys[r] for r in relations])
        asked = zip(sources, relations, strict=True)
        targets = [{t for r, t in self.edges[i] if r == relation} for i, relation in asked]
        return {"single edge": np.mean(self.is_right(answers, targets))}

    def hierarchy(self, ask, rng, count=20):
        """Feed the output back until it is like the goal's pointer, or nothing comes out."""
        classed = [i for i, edges in enumerate(self.edges) if "@" in dict(edges)]
        starts, goals = rng.choice(classed, 2 * count), []
        for is_true, start in zip(np.arange(2 * count) < count, starts, strict=True):
            ancestors = sorted(self.ancestors(start))
            goals.append(
                rng.choice(ancestors if is_true else np.setdiff1d(classed, [start, *ancestors]))
            )
        found, active, state = (
            np.zeros(2 * count, bool),
            np.arange(2 * count),
            self.pointers[starts],
        )
        for _ in range(20):
            state = ask(pointer=state, key=self.keys["@"])
            lengths = np.linalg.norm(state, axis=1)
            found[active] = (lengths > 0.3) & (
                HRR.similarity(state, self.pointers[goals][active]) > 0.4
            )
            going = (lengths > 0.3) & ~found[active]
            active, state = active[going], state[going]
            if self.conditions.rescaled:
                state = state / lengths[going, None]
            if not going.any():
                break
        return {"hierarchy": np.mean(found == (np.arange(2 * count) < count))}

    def sentences(self, ask, rng, count=30):
        """One role of each sentence holds a clause, whose words are asked for by both roles."""
        kinds, queries = np.array([name[0] for name in self.names]), []
        for _ in range(count):
            outer, inner = ([i for i, (_, p) in enumerate(ROLES) if rng.random() < p] for _ in "oi")
            host = self.keys[outer.pop(rng.integers(len(outer)))]
            keys = [self.keys[i] for i in outer] + [HRR.bind(host, self.keys[i]) for i in inner]
            words = [rng.choice(np.flatnonzero(kinds == ROLES[i][0])) for i in outer + inner]
            sentence = HRR.bundle(HRR.bind(self.ids[words], keys))
            queries += [(sentence, key, {words[i]}, i < len(outer)) for i, key in enumerate(keys)]
        pointers, keys, targets, on_surface = map(np.array, zip(*queries, strict=True))
        right = np.array(self.is_right(ask(pointer=pointers, key=keys), targets))
        return {"surface": right[on_surface].mean(), "embedded": right[~on_surface].mean()}

    def describe(self, ask, synsets, word):
        """What the neurons say of each sense of a word, by relation."""
        words, answers = [synset.words for synset in synsets.values()], {}
        for i in (i for i, own in enumerate(words) if word.casefold() in map(str.casefold, own)):
            outputs = ask(pointer=self.pointers[i], key=[self.keys[r] for r in RELATIONS])
            nearest = HRR.search(outputs, self.pointers).argmax(axis=1)
            said = zip(RELATIONS.values(), nearest, np.linalg.norm(outputs, axis=1), strict=True)
            answers[f"{self.names[i]} {words[i][0]}"] = {
                r: words[t][0] for r, t, n in said if n > 0.3
            }
        return answers


def main(folder=FOLDER, runs=20, queries=0, word="", batch=16, seed=0, conditions="improved"):
    """With --queries or --word, ask only that many single edges, or about that word.

    With --conditions crawford, the task is as in the first author's own code.
    """
    if conditions not in CONDITIONS:
        raise ValueError(f"--conditions must be {' or '.join(CONDITIONS)}, not {conditions!r}")
    if runs < 1 or queries < 0:
        raise ValueError("--runs must be 1 or more, and --queries 0 or more")
    start, synsets = time.perf_counter(), sv.read_wordnet(folder)
    if word and not any(word.casefold() in map(str.casefold, s.words) for s in synsets.values()):
        raise ValueError(f"WordNet does not have the word {word!r}")
    known = Knowledge(synsets, seed, CONDITIONS[conditions])
    tasks = [known.single_edges, known.hierarchy, known.sentences]
    if queries or word:
        runs, tasks = 1, [lambda ask, rng: known.single_edges(ask, rng, queries or batch)]
    with known.circuit.simulate(batch, duration=known.conditions.seconds) as spiking:
        results = {"synsets": len(synsets), "neurons": spiking.n_neurons}
        results["setup_seconds"], scores = time.perf_counter() - start, {}
        for side, ask in {"exact": known.circuit.exact, "spiking": spiking}.items():
            rng = np.random.default_rng(seed)
            for task in tasks * runs:
                for name, score in task(ask, rng).items():
                    scores.setdefault(name, {"exact": [], "spiking": []})[side].append(score)
            results[f"{side}_accuracy"] = np.mean(scores["single edge"][side])
        results["seconds_a_query"] = spiking.seconds_a_trial
        if word:
            results["senses"] = known.describe(spiking, synsets, word)

    figure = sv.Figure(7, 3.5)
    axes = figure.subplots()
    for place, (name, sides) in enumerate(scores.items()):
        exact, mean = np.mean(sides["exact"]), np.mean(sides["spiking"])
        margin = stats.t.ppf(0.975, runs - 1) * stats.sem(sides["spiking"]) if runs > 1 else 0.0
        results[name] = {
            "exact": exact,
            "spiking": mean,
            "95% within": margin if runs > 1 else None,
            "published": PUBLISHED[name],
        }
        marks = [axes.errorbar(place, mean, margin, fmt="oC0", capsize=4)]
        marks += axes.plot(place - 0.15, exact, "sk", place + 0.15, PUBLISHED[name], "^C1")
    axes.legend(marks, ["spiking", "exact twin", "Crawford et al."], loc="lower left")
    axes.set(
        xticks=range(len(scores)),
        xticklabels=list(scores),
        xlim=(-0.6, place + 0.6),
        ylabel="share right",
    )
    return results, figure


if __name__ == "__main__":
    sv.run_script(main)
else:  # Nengo GUI: a few synsets, and all that their relations lead to.
    everything = sv.read_wordnet(FOLDER)
    kept = [next(k for k, s in everything.items() if s.words[0] == w) for w in ("dog", "violin")]
    for key in kept:
        kept += {t for r, t in everything[key].edges if r in RELATIONS} - set(kept)
    known = Knowledge({key: everything[key] for key in sorted(kept)}, seed=0)
    model = sv.live(known.circuit, {"pointer": known.pointers, "key": known.keys["@"]})
