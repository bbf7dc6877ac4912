"""The models of one store, and which of them is in use."""

import time

from tieflow.models.model import DEFAULT, Model
from tieflow_state.errors import BadInput
from tieflow_state.store import Store

FRESH_S = 1.0
_MODEL, _IN_USE = "model:", "model-in-use"


class Shelf:
    """`client.models`. Saving a model changes no score until it is asked for by name, or put in use."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._recent: dict[str | None, tuple[float, Model]] = {}

    def save(self, model: Model) -> None:
        """Replaces any model of the same name."""
        if model.name == DEFAULT.name:
            raise BadInput("the default model cannot be replaced; choose another name")
        text = model.to_json()
        # JSON has no NaN, so a model that holds one would be stored and then never load.
        Model.from_json(text, f"model {model.name!r}")
        self.store.view()
        self._write(_MODEL + model.name, text)

    def load(self, name: str) -> Model:
        if model := self._find(name):
            return model
        raise BadInput(f"no model is called {name!r}; there is {', '.join(self.names())}")

    def names(self) -> list[str]:
        return [DEFAULT.name, *(name.removeprefix(_MODEL) for name in self.store.document_names(_MODEL))]

    def use(self, name: str) -> None:
        """Make a model that of every query that names none. Other clients follow within a second."""
        self.load(name)
        self._write(_IN_USE, b"" if name == DEFAULT.name else name.encode())

    def in_use(self) -> Model:
        return self._find(self.store.document(_IN_USE).decode() or DEFAULT.name) or DEFAULT

    def remove(self, name: str) -> None:
        """If the model is in use, the default takes its place."""
        if self.load(name) is DEFAULT:
            raise BadInput("the default model cannot be removed")
        self.store.update_document(_IN_USE, lambda used: b"" if used == name.encode() else used)
        self._write(_MODEL + name, b"")

    def chosen(self, model: str | Model | None) -> Model:
        """The model that a query's `model` option stands for, as of at most a second ago."""
        if isinstance(model, Model):
            return model
        now = time.monotonic()
        read_at, found = self._recent.get(model, (-FRESH_S, DEFAULT))
        if now - read_at >= FRESH_S:
            found = self.in_use() if model is None else self.load(model)
            self._recent[model] = now, found
        return found

    def _find(self, name: str) -> Model | None:
        if name == DEFAULT.name:
            return DEFAULT
        stored = self.store.document(_MODEL + name)
        return Model.from_json(stored, f"model {name!r}") if stored else None

    def _write(self, document: str, value: bytes) -> None:
        self.store.update_document(document, lambda _: value)
        self._recent = {}
