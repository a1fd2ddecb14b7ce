"""Which of a model's outputs are its scores and its value."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tictactoe_export._errors import UnfitModelError, log
from tictactoe_export._io_spec import IoSpec
from tictactoe_export._planes import Array
from tictactoe_game import GameConfig
from tictactoe_game.checks import quote

Shapes = Mapping[str, tuple[int, ...]]
"""Each output's shape for one position, without its axes of size 1."""

_VALUE_SHAPES = ((), (2,), (3,))  # one number, or the chances of the results

# Where several outputs have the right shape, the one whose name is made of these words is taken.
_USUAL_WORDS = {
    "scores": {"scores", "policy", "pi", "p", "logits", "logit", "prior", "priors", "action"}
    | {"actions", "act", "move", "moves", "prob", "probs", "probabilities", "log"},
    "value": {"value", "values", "val", "v", "wdl", "logits", "probs", "state"},
}
_IDLE_WORDS = {"out", "output", "outputs", "head"}


@dataclass(frozen=True)
class Heads:
    """`width` counts the scores of one position: its cells, and any for passing or resigning."""

    config: GameConfig
    scores: str
    width: int
    value: str | None
    value_width: int
    is_bottom_up: bool
    is_pass_first: bool

    @property
    def names(self) -> list[str]:
        return [self.scores] if self.value is None else [self.scores, self.value]

    @property
    def has_pass(self) -> bool:
        return self.width > self.config.cell_count

    @property
    def columns(self) -> Array:
        """Where each cell's score is."""
        side, cells = self.config.board_size, self.config.cell_count
        grid = np.arange(cells).reshape(side, side) + self.is_pass_first * (self.width - cells)
        return (grid[::-1] if self.is_bottom_up else grid).ravel()


def score_shapes(config: GameConfig) -> list[tuple[int, ...]]:
    return [(config.board_size,) * 2, *((config.cell_count + extra,) for extra in range(3))]


def heads_among(shapes: Shapes, config: GameConfig, io_spec: IoSpec) -> Heads:
    """Tell them by their shapes, then by their names, and else ask."""
    scores = _choose("scores", shapes, score_shapes(config), io_spec.get("scores_output"))
    assert scores is not None  # trying the model out has shown that one fits
    told = io_spec.get("value_output")
    value = None if told == "none" else _choose("value", shapes, list(_VALUE_SHAPES), told)
    heads = Heads(
        config,
        scores,
        int(np.prod(shapes[scores])),
        value,
        0 if value is None else int(np.prod(shapes[value])),
        io_spec.get("bottom_up") in ("scores", "both"),
        io_spec.get("pass_logit") == "first",
    )
    if io_spec.get("pass_logit") and not heads.has_pass:
        raise UnfitModelError("The model has no score for passing; leave out --pass-logit.")
    _say_what_is_taken(heads, list(shapes))
    return heads


def listed(shapes: Shapes) -> str:
    sizes = {name: ", ".join(["batch", *map(str, shape)]) for name, shape in shapes.items()}
    return ", ".join(f"{name} [{size}]" for name, size in sizes.items())


def _choose(
    role: str, shapes: Shapes, wanted: list[tuple[int, ...]], told: str | int | None
) -> str | None:
    fitting = [name for name, shape in shapes.items() if shape in wanted]
    if told is not None:
        name = (
            str(told)
            if str(told) in shapes
            else {str(place): name for place, name in enumerate(shapes)}.get(str(told))
        )
        if name not in fitting:
            raise UnfitModelError(
                f"The output {quote(told)} cannot be the {role}; the outputs are {listed(shapes)}."
            )
        return name
    if len(fitting) <= 1:
        return next(iter(fitting), None)
    if role in fitting:
        return role
    usual = [name for name in fitting if _is_usual(name, role)]
    if len(usual) == 1:
        return usual[0]
    raise UnfitModelError(
        f"The outputs {' and '.join(fitting)} could each be the {role}; "
        f"say which, as with --{role}-output {fitting[0]}."
    )


def _is_usual(name: str, role: str) -> bool:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)} - _IDLE_WORDS
    return bool(words) and words <= _USUAL_WORDS[role]


def _say_what_is_taken(heads: Heads, names: list[str]) -> None:
    if names != ["0", "1"][: len(heads.names)] or names != heads.names:
        value = "it has no value" if heads.value is None else f"output {heads.value} as the value"
        log.info("Output %s is taken as the scores, and %s.", heads.scores, value)
    if others := [name for name in names if name not in heads.names]:
        log.info("These outputs are left out: %s.", ", ".join(others))
    if heads.has_pass:
        end = "first" if heads.is_pass_first else "last"
        extra = heads.width - heads.config.cell_count
        which = "score is" if extra == 1 else "two scores are"
        log.info("The %s %s taken to be for passing, and left out.", end, which)
