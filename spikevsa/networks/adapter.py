"""Our algebras and vocabularies as nengo-spa's, and the reverse."""

import re
from collections.abc import Iterator
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any, TypeAlias

import nengo_spa as spa
import numpy as np
from nengo_spa.algebras.base import AbstractAlgebra, CommonProperties, ElementSidedness
from nengo_spa.vocabulary import reserved_sp_names

from spikevsa import algebras
from spikevsa.algebras.base import Algebra, UnsupportedError
from spikevsa.algebras.forms import Product, Selection
from spikevsa.vocabulary import UnknownSymbolError, Vocabulary

Space: TypeAlias = Algebra | Vocabulary | spa.Vocabulary
_STOCK = {
    spa.algebras.HrrAlgebra: "hrr",
    spa.algebras.VtbAlgebra: "vtb",
    spa.algebras.TvtbAlgebra: "tvtb",
}


def alias(name: str) -> str:
    """The name that nengo-spa knows a symbol by. No two names share one.

    >>> alias("DOG"), alias("dog"), alias("New York")
    ('DOG', 'Sv_dog', 'Sv_New_20_York')
    """
    if re.fullmatch(r"(?!Sv_)[A-Z]\w*", name, re.ASCII) and name not in reserved_sp_names:
        return name
    return "Sv_" + re.sub("[^A-Za-z0-9]", lambda match: f"_{ord(match[0]):x}_", name)


class SpaAlgebra(AbstractAlgebra):
    """An algebra on signals. With it, nengo-spa's ``*`` builds our neurons."""

    def __init__(self, algebra: Algebra, keys: Vocabulary | None = None) -> None:
        self.algebra, self._keys = algebra, keys

    def __deepcopy__(self, memo: Any) -> "SpaAlgebra":
        return self  # nengo-spa compares algebras by identity.

    def _apply(self, operation: Any, *signals: np.ndarray, **options: Any) -> np.ndarray:
        return self.algebra.to_signal(operation(*map(self.algebra.from_signal, signals), **options))

    def is_valid_dimensionality(self, d: int) -> bool:
        return d == self.algebra.size

    def create_vector(self, d: int, properties: Any, *, rng: Any = None) -> np.ndarray:
        if unknown := set(properties) - {CommonProperties.UNITARY}:
            raise UnsupportedError(f"cannot sample vectors that are {', '.join(unknown)}")
        seed = None if rng is None else rng.randint(2**31)
        return self.algebra.to_signal(self.algebra.random(seed=seed, unitary=bool(properties)))

    def make_unitary(self, v: np.ndarray) -> np.ndarray:
        return self._apply(self.algebra._make_unitary, v)

    def superpose(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return a + b

    def bind(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        self._require(self.algebra.signal_size(2) == self.algebra.size, "a binding that grows")
        return self._apply(self.algebra.bind, a, b)

    def _require(self, condition: bool, what: str) -> None:
        if not condition:
            raise UnsupportedError(
                f"nengo-spa's syntax cannot express {what}, as {self.algebra.name} would need here;"
                " use sv.Bind or sv.Unbind"
            )

    def binding_power(self, v: np.ndarray, exponent: float) -> np.ndarray:
        return self._apply(self.algebra.power, v, exponent=exponent)

    def invert(self, v: np.ndarray, sidedness: Any = None) -> np.ndarray:
        is_left = sidedness is ElementSidedness.LEFT
        self._require(
            not is_left or self.algebra.commutative or self.algebra.name == "tvtb", "a left inverse"
        )
        return self._apply(self.algebra.inverse, v)

    def get_binding_matrix(self, v: np.ndarray, swap_inputs: bool = False) -> np.ndarray:
        basis, form = np.eye(len(v)), self.algebra.binding_form()
        is_linear = isinstance(form, Product) or (isinstance(form, Selection) and not swap_inputs)
        self._require(is_linear, "a binding that is not linear in its changing operand")
        return (self.bind(v, basis) if swap_inputs else self.bind(basis, v)).T

    def get_inversion_matrix(self, d: int, sidedness: Any = None) -> np.ndarray:
        form = self.algebra.unbinding_form()
        self._require(
            isinstance(form, Product) and not form.divides, "an inverse that is not linear"
        )
        return self.invert(np.eye(d), sidedness).T

    def implement_superposition(self, n_neurons_per_d: int, d: int, n: int) -> tuple[Any, ...]:
        from spikevsa.networks.bundle import Bundle

        module = Bundle(self.algebra, n, n_neurons=n_neurons_per_d * d, normalize=False)
        return module, module.inputs, module.output

    def implement_binding(
        self, n_neurons_per_d: int, d: int, unbind_left: bool, unbind_right: bool
    ) -> tuple[Any, ...]:
        from spikevsa.networks.binding import Bind, Unbind

        if unbind_left and unbind_right:
            raise UnsupportedError("unbind one side at a time")
        self._require(self.algebra.signal_size(2) == d, "a binding that grows")
        kind: Any = (
            partial(Unbind, recover_key=unbind_left) if unbind_left or unbind_right else Bind
        )
        space = self.algebra if self._keys is None else self._keys
        # nengo-spa's default of 200 neurons a dimension stands for our default size.
        budget = Bind.neuron_budget(space)
        module = kind(space, max(budget.least, budget.default * n_neurons_per_d // 200))
        inputs = module.input_left, module.input_right
        return module, inputs[::-1] if unbind_left else inputs, module.output

    def identity_element(self, d: int, sidedness: Any = None) -> np.ndarray:
        return self.binding_power(self.create_vector(d, {CommonProperties.UNITARY}), 0)

    def negative_identity_element(self, d: int, sidedness: Any = None) -> np.ndarray:
        return -self.identity_element(d, sidedness)

    def zero_element(self, d: int, sidedness: Any = None) -> np.ndarray:
        return np.zeros(d)

    def absorbing_element(self, d: int, sidedness: Any = None) -> np.ndarray:
        return self._stock("absorbing element").absorbing_element(d)

    def sign(self, v: np.ndarray) -> Any:
        return self._stock("sign").sign(v)

    def _stock(self, what: str) -> AbstractAlgebra:
        for kind, name in _STOCK.items():
            if name == self.algebra.name:
                return kind()
        raise UnsupportedError(f"{self.algebra.name} has no {what}")


@cache
def spa_algebra(algebra: Algebra) -> SpaAlgebra:
    """The one nengo-spa form of an algebra."""
    return SpaAlgebra(algebra)


class _Atoms(Iterator[np.ndarray]):
    """An endless source of signals. Not a generator, because Nengo GUI copies it."""

    def __init__(self, source: Vocabulary) -> None:
        self._algebra, self._rng = source.algebra, np.random.default_rng(source.seed)

    def __next__(self) -> np.ndarray:
        return self._algebra.to_signal(self._algebra.random(seed=self._rng))


class SpaVocabulary(spa.Vocabulary):
    """A live nengo-spa view of a `Vocabulary`. A symbol added to either appears in both."""

    def __init__(self, source: Vocabulary, strict: bool = True) -> None:
        # Not nengo-spa's constructor: its storage takes quadratic time to fill.
        self.source, self.strict, self.name = source, strict, None
        algebra, self.dimensions = source.algebra, source.algebra.size
        self.algebra = SpaAlgebra(algebra, source) if algebra.clean_keys else spa_algebra(algebra)
        self.max_similarity, self.pointer_gen = np.inf, _Atoms(source)
        self._aliases: dict[str, int] = {}
        self._signals = np.zeros((0, self.dimensions))

    @property
    def _key2idx(self) -> dict[str, int]:
        if len(self._aliases) < len(self.source):
            for name in islice(self.source, len(self._aliases), None):
                self._aliases[alias(name)] = len(self._aliases)
        return self._aliases

    @property
    def _keys(self) -> list[str]:
        return list(self._key2idx)

    @property
    def _vectors(self) -> np.ndarray:
        if len(self._signals) < len(self.source):
            self._signals = self.source.algebra.to_signal(self.source.vectors)
        return self._signals

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, key: str) -> spa.SemanticPointer:
        if key not in self and key in self.source:
            key = alias(key)
        elif key not in self and not self.strict and alias(key) == key:
            self.source.add(key)
        elif key not in self:
            raise UnknownSymbolError(key, self)
        return super().__getitem__(key)

    def parse(self, text: str) -> spa.SemanticPointer:
        """As in nengo-spa, which would read a bare number as a multiple of HRR's identity."""
        pointer = super().parse(text)
        if pointer.algebra is self.algebra:
            return pointer
        vector = (
            pointer.v[0] * self.algebra.identity_element(self.dimensions)
            if pointer.v.any()
            else pointer.v
        )
        return spa.SemanticPointer(vector, vocab=self)

    def add(self, key: str, p: Any) -> None:
        """Add a signal or a semantic pointer."""
        self.source.add(key, vectors=self.source.algebra.from_signal(getattr(p, "v", p)))


def spa_vocabulary(name: str, dimensions: int, seed: int = 0) -> SpaVocabulary:
    """A nengo-spa vocabulary that makes symbols on demand, and whose ``*`` builds our neurons."""
    return SpaVocabulary(Vocabulary(algebras.algebra(name, dimensions), seed=seed), strict=False)


@cache
def _open_vocabulary(algebra: Algebra) -> SpaVocabulary:
    return SpaVocabulary(Vocabulary(algebra), strict=False)


class Symbols:
    """The algebra, names and signals of anything that modules accept as their ``space``."""

    def __init__(self, space: Space) -> None:
        self._space = space
        if isinstance(space, Algebra):
            self.algebra = space
        elif isinstance(space, Vocabulary):
            self.algebra = space.algebra
        elif not isinstance(space, spa.Vocabulary):
            raise TypeError(f"expected an algebra or a vocabulary, not {space!r:.60}")
        elif type(space.algebra) is SpaAlgebra:  # Any algebra passes its isinstance check.
            self.algebra = space.algebra.algebra
        elif type(space.algebra) in _STOCK:
            self.algebra = algebras.algebra(_STOCK[type(space.algebra)], space.dimensions)
        else:
            raise UnsupportedError(f"there is no spiking form of {type(space.algebra).__name__}")

    @cached_property
    def names(self) -> list[str]:
        """The symbols' names; none for a bare algebra."""
        return [] if isinstance(self._space, Algebra) else list(self._space)

    @property
    def signals(self) -> np.ndarray:
        """The symbols' signals, in the order of `names`."""
        if isinstance(self._space, Algebra):
            return np.zeros((0, self.algebra.size))
        return self.spa_vocabulary({}).vectors

    def signal(self, symbol: Any) -> np.ndarray:
        """The signal of a name, a semantic pointer or a vector of the algebra."""
        if isinstance(symbol, str):
            if isinstance(self._space, Algebra):
                raise ValueError(f"the name {symbol!r} needs a vocabulary, not just an algebra")
            if symbol not in self._space and symbol not in getattr(self._space, "source", ()):
                raise UnknownSymbolError(symbol, self._space)
            symbol = self._space[symbol]
        if isinstance(symbol, spa.SemanticPointer):
            symbol = self.algebra.from_signal(symbol.v)
        signal = self.algebra.to_signal(symbol)
        if signal.ndim != 1:
            raise ValueError(f"expected one vector, not an array of the shape {signal.shape}")
        return signal

    def spa_vocabulary(self, defaults: Any) -> spa.Vocabulary:
        """What ports are declared with. Bare HRR takes the model's default, as ``spa.State(d)``."""
        if isinstance(self._space, Algebra):
            if self.algebra == algebras.algebra("hrr", self.algebra.size):
                return defaults.get_or_create(self.algebra.size)
            return _open_vocabulary(self.algebra)
        return self._space.spa if isinstance(self._space, Vocabulary) else self._space
