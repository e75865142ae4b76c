from nengo.builder import Builder
class FastBuilder(Builder): pass
def build(model, network, progress): model.build(network, progress=progress)
