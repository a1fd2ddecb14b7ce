"""A caller's Python values as the fields of a request."""

import re
from collections.abc import Iterable, Mapping
from operator import index
from typing import Any

import tictactoe_game as game
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import GameConfig, InputError
from tictactoe_game.checks import quote

Choice = int | str | None
"""A value of one of the contract's enums, or its name in any case, such as `search`."""

Budget = pb.Limits | Mapping[str, int | None] | None

Metadata = Mapping[str, str | bytes] | Iterable[tuple[str, str | bytes]] | None
"""Headers to send. A name that ends in `-bin` takes bytes."""

_HEADER_NAME, _HEADER_TEXT = re.compile(r"(?!grpc-)[a-z0-9_.-]+"), re.compile(r"[ -~]*")


def headers_of(metadata: Metadata) -> list[tuple[str, str | bytes]]:
    pairs = metadata.items() if isinstance(metadata, Mapping) else metadata or ()
    headers = [(str(name).lower(), value) for name, value in pairs]
    for name, value in headers:
        if not _HEADER_NAME.fullmatch(name):
            raise InputError(f"{quote(name)} cannot be the name of metadata.")
        is_text = isinstance(value, str) and _HEADER_TEXT.fullmatch(value)
        if not (isinstance(value, bytes) if name.endswith("-bin") else is_text):
            raise InputError(
                f"The metadata {name} must be printable ASCII, or bytes if its name ends in -bin."
            )
    return headers


def rule_of(rule: Choice) -> Any:
    return enum_value("rule", pb.Rule, rule)


def config_of(board_size: int, message: pb.Position | pb.ModelInfo) -> GameConfig:
    """The game that a server's message describes."""
    if message.rule not in pb.Rule.values():
        raise InputError(f"rule must be from 0 to {max(pb.Rule.values())}, not {message.rule}.")
    rule = pb.Rule.Name(message.rule or pb.RULE_FREESTYLE).removeprefix("RULE_")
    return GameConfig(board_size, message.win_length or None, rule)


def player_of(player: Choice, field: str = "first_player") -> Any:
    return pb.PLAYER_O if player == game.O else enum_value(field, pb.Player, player)


def enum_value(field: str, enum: Any, choice: Choice) -> Any:
    if choice is None:
        return None
    if not isinstance(choice, str):
        return integer(field, choice)
    prefix = f"{enum.DESCRIPTOR.name.upper()}_"
    values = {name.removeprefix(prefix): number for name, number in enum.items() if number}
    name = choice.upper().removeprefix(prefix)
    if name not in values:
        raise InputError(f"{field} is one of {', '.join(values)}, not {quote(choice)}.")
    return values[name]


def limits_of(limits: Budget) -> pb.Limits | None:
    if limits is None or not isinstance(limits, Mapping):
        return limits
    bits = {"max_depth": 32, "max_nodes": 64, "max_time_ms": 32}
    bits |= {"time_left_ms": 32, "increment_ms": 32}
    if unknown := limits.keys() - bits.keys():
        raise InputError(f"limits has {', '.join(bits)}, but no {quote(min(unknown))}.")
    return pb.Limits(**{name: integer(name, value, bits[name]) for name, value in limits.items()})


def integer(field: str, value: int | None, bits: int = 32) -> int | None:
    return None if value is None else whole_number(field, value, bits)


def whole_number(field: str, value: int, bits: int = 32) -> int:
    if not hasattr(value, "__index__") or not -(2 ** (bits - 1)) <= index(value) < 2 ** (bits - 1):
        raise InputError(f"{field} must be a whole number of {bits} bits, not {quote(value)}.")
    return int(value)


def text(field: str, value: str | None) -> str:
    try:
        return (value or "").encode().decode()
    except (UnicodeError, AttributeError):
        raise InputError(f"{field} must be valid text, not {quote(value)}.") from None
