"""What a user can say of a model. Whatever is left out is told from the model, if it is plain."""

from collections.abc import Sequence
from typing import Literal, TypedDict, get_args

from tictactoe_game import InputError
from tictactoe_game.checks import quote

Scores = Literal["logits", "probabilities"]
BottomUp = Literal["input", "scores", "both"]
PassLogit = Literal["last", "first"]


class IoSpec(TypedDict, total=False):
    """Each is a flag of `tictactoe-export`, whose help explains it."""

    planes: Sequence[str] | None
    channels_last: bool
    bottom_up: BottomUp | None
    scores_output: str | int | None
    scores: Scores | None
    pass_logit: PassLogit | None
    value_output: str | int | None
    value_range: tuple[float, float] | None
    value_order: Sequence[str] | None


CHOICES = {
    "scores": get_args(Scores),
    "bottom_up": get_args(BottomUp),
    "pass_logit": get_args(PassLogit),
}


def check_io_spec(io_spec: IoSpec) -> None:
    for name, value in io_spec.items():
        if name not in IoSpec.__annotations__:
            raise TypeError(f"{name} is not one of {', '.join(IoSpec.__annotations__)}")
        if name in CHOICES and value not in (None, *CHOICES[name]):
            raise InputError(f"{name} is {' or '.join(CHOICES[name])}, not {quote(value)}.")


def words_of(listed: Sequence[str] | None) -> tuple[str, ...]:
    """A list may also come as one text, with commas."""
    text = listed if isinstance(listed, str) else ",".join(map(str, listed or ()))
    return tuple(text.lower().replace(",", " ").split())
