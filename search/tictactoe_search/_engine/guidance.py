"""Which search is the strongest with a model at hand."""

from typing import Any, Protocol, TypeVar

from tictactoe_search._evaluation.patterns import Patterns


class Model(Protocol):
    @property
    def patterns(self) -> Patterns | None: ...

    def predict(self, views: Any) -> Any: ...


_Model = TypeVar("_Model", bound=Model)


def guide_of(model: _Model | None, *, is_asked: bool = False) -> _Model | None:
    """The model, if it is to lead. Unasked, only a pattern network makes a search stronger."""
    return model if model and (is_asked or model.patterns) else None


def guidance_of(guide: Model | None) -> dict[str, Any]:
    """The arguments with which it leads an `Engine`, or a review."""
    return {"network": guide.predict, "patterns": guide.patterns} if guide else {}
