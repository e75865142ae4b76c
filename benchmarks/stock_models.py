"""Models in the style of nengo-spa's tutorials. They use nothing from spikevsa."""

import nengo
import nengo_spa as spa


def _cycle(*texts, period=0.25):
    return lambda t: texts[int(t / period) % len(texts)]


def question_answering(vocab):
    """Bind a colour to a shape, and unbind a cue."""
    with spa.Network(seed=0) as model:
        colour = spa.Transcode(_cycle("RED", "BLUE", period=0.5), output_vocab=vocab)
        shape = spa.Transcode(_cycle("CIRCLE", "SQUARE", period=0.5), output_vocab=vocab)
        cue = spa.Transcode(_cycle("CIRCLE", "RED", "SQUARE", "BLUE"), output_vocab=vocab)
        scene, model.answer = spa.State(vocab), spa.State(vocab)
        colour * shape >> scene
        scene * ~cue >> model.answer
        model.probe = nengo.Probe(model.answer.output, synapse=0.01)
    return model


def convolution(vocab):
    """Bind two symbols."""
    with spa.Network(seed=0) as model:
        colour = spa.Transcode(_cycle("RED", "BLUE", period=0.5), output_vocab=vocab)
        shape = spa.Transcode(_cycle("CIRCLE", "SQUARE"), output_vocab=vocab)
        result = spa.Transcode(input_vocab=vocab, output_vocab=vocab)
        colour * shape >> result
        model.probe = nengo.Probe(result.output, synapse=0.01)
    return model


def action_selection(vocab):
    """Step through a sequence of states with the basal ganglia and thalamus."""
    with spa.Network(seed=0) as model:
        vision = spa.Transcode(lambda t: "RED" if t < 0.1 else "0", output_vocab=vocab)
        state = spa.State(vocab)
        with spa.ActionSelection():
            spa.ifmax(spa.dot(vision, spa.sym.RED), vision >> state)
            spa.ifmax(spa.dot(state, spa.sym.RED), spa.sym.BLUE >> state)
            spa.ifmax(spa.dot(state, spa.sym.BLUE), spa.sym.CIRCLE >> state)
            spa.ifmax(spa.dot(state, spa.sym.CIRCLE), spa.sym.RED >> state)
        model.probe = nengo.Probe(state.output, synapse=0.01)
    return model


def memory(vocab):
    """Hold a symbol in a recurrent state, and clean it up."""
    with spa.Network(seed=0) as model:
        shown = spa.Transcode(lambda t: "RED" if t < 0.2 else "0", output_vocab=vocab)
        held = spa.State(vocab, feedback=1)
        clean = spa.WTAAssocMem(0.3, vocab, mapping=list(vocab), function=lambda x: x > 0)
        shown >> held
        held >> clean
        model.probe = nengo.Probe(clean.output, synapse=0.01)
    return model


NAMES = ["RED", "BLUE", "CIRCLE", "SQUARE"]
MODELS = [question_answering, action_selection, memory]
MEANT = {  # The output in each quarter of a second.
    convolution: ["RED * CIRCLE", "RED * SQUARE", "BLUE * CIRCLE", "BLUE * SQUARE"],
    question_answering: [
        *(f"RED * CIRCLE * ~{cue}" for cue in ("CIRCLE", "RED")),
        *(f"BLUE * SQUARE * ~{cue}" for cue in ("SQUARE", "BLUE")),
    ],
}
