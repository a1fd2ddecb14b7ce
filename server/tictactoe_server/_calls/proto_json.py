"""Proto JSON, as `json_format` reads and writes it, in a tenth of its time.

`json_format` works out each field's treatment for each value. Here that is done once for a type of
message. A request in any but the usual form is still left to it, and so is the wording of errors.
"""

import base64
import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np
import orjson
from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from tictactoe_game import InputError, LimitExceededError
from tictactoe_game.checks import quote

_Convert = Callable[[Any], Any]

# No request has a tenth as many. Parsing JSON holds the interpreter throughout.
_MAX_JSON_VALUES = 1000

_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,19}")


def parse_json(message_type: type[Message], body: bytes) -> Message:
    """An unknown field is refused, as it is most likely a misspelt one."""
    _check_value_count(body)
    name = message_type.__name__
    if not isinstance(fields := loads(body), dict):
        raise InputError(f"The body must be one JSON object, with the fields of a {name}.")
    with suppress(LookupError, TypeError, ValueError):
        return message_type(**_keywords(message_type.DESCRIPTOR, fields))
    message = message_type()
    for key, value in fields.items():
        try:
            json_format.ParseDict({key: value}, message)
        except Exception:  # the parser leaks TypeError, OverflowError and more
            _check_enums(message_type.DESCRIPTOR, {key: value})
            raise InputError(
                f"{quote(key)} is not a field of {name}, or holds a wrong name or type of value."
            ) from None
    return message


def _check_enums(descriptor: Any, fields: dict[str, Any]) -> None:
    for field in descriptor.fields:
        value = fields.get(field.json_name, fields.get(field.name))
        if field.message_type and isinstance(value, dict):
            _check_enums(field.message_type, value)
        elif field.enum_type and value is not None and type(value) is not int:
            names = [each.name for each in field.enum_type.values]
            if value not in names:
                listed = ", ".join(names[1:])
                raise InputError(
                    f"{field.json_name} is one of {listed}, not {quote(value)}."
                ) from None


def loads(text: bytes) -> Any:
    """Or `None`. Python's own parser is slower, and also takes a BOM, UTF-16 and NaN."""
    for parse in (orjson.loads, json.loads):
        try:
            return parse(text)
        except (ValueError, RecursionError):
            pass
    return None


def write_json(message: Message) -> bytes:
    """Fields that have no presence are written even at their defaults."""
    return orjson.dumps(_fields(message))


def _check_value_count(body: bytes) -> None:
    """Count the commas that stand outside strings, without parsing."""
    if body.count(b",") < _MAX_JSON_VALUES:
        return
    unescaped = body.replace(b"\\\\", b"..").replace(b'\\"', b"..")
    between_strings = unescaped.split(b'"', 4 * _MAX_JSON_VALUES)[::2]
    if sum(part.count(b",") for part in between_strings) >= _MAX_JSON_VALUES:
        raise LimitExceededError(f"A request may hold {_MAX_JSON_VALUES:,} JSON values at most.")


def _keywords(descriptor: Any, fields: dict[str, Any]) -> dict[str, Any]:
    readers, keywords = _readers(descriptor), {}
    for key, value in fields.items():
        name, read = readers[key][type(value)]
        keywords[name] = read(value) if read else value
    if len(keywords) < len(fields):
        raise ValueError("a field has both its names")
    return keywords


@cache
def _readers(descriptor: Any) -> dict[str, dict[type, tuple[str, _Convert | None]]]:
    """By either name of a field, and then by the type of a JSON value that it usually has."""
    return {
        key: {kind: (field.name, read) for kind, read in _usual_forms(field).items()}
        for field in descriptor.fields
        for key in (field.json_name, field.name)
    }


def _usual_forms(field: Any) -> dict[type, _Convert | None]:
    if _is_repeated(field):
        return {list: _integers} if field.cpp_type == field.CPPTYPE_INT32 else {}
    if field.message_type:
        return {dict: partial(_keywords, field.message_type)}
    forms: dict[int, dict[type, _Convert | None]] = {
        field.TYPE_INT32: {int: None},
        field.TYPE_INT64: {int: None, str: _int64},
        field.TYPE_ENUM: {int: None, str: None},
        field.TYPE_DOUBLE: {int: None, float: None},
        field.TYPE_BOOL: {bool: None},
        field.TYPE_STRING: {str: None},
        field.TYPE_BYTES: {str: partial(base64.b64decode, validate=True)},
    }
    return forms.get(field.type, {})


def _integers(values: list[Any]) -> list[Any]:
    if set(map(type, values)) - {int}:  # a message would take `true` for 1
        raise TypeError
    return values


def _int64(text: str) -> int:
    if not _WHOLE_NUMBER.fullmatch(text):
        raise ValueError
    return int(text)


def _fields(message: Message) -> dict[str, Any]:
    fields = {}
    for name, key, has_presence, write in _writers(message.DESCRIPTOR):
        if not has_presence or message.HasField(name):
            value = getattr(message, name)
            fields[key] = write(value) if write else value
    return fields


@cache
def _writers(descriptor: Any) -> list[tuple[str, str, bool, _Convert | None]]:
    return [(f.name, f.json_name, f.has_presence, _field_writer(f)) for f in descriptor.fields]


def _field_writer(field: Any) -> _Convert | None:
    if field.message_type and field.message_type.GetOptions().map_entry:
        write = _value_writer(field.message_type.fields_by_name["value"]) or (lambda value: value)
        return lambda entries: {str(key): write(value) for key, value in entries.items()}
    if not _is_repeated(field):
        return _value_writer(field)
    if field.type == field.TYPE_FLOAT:
        return _floats
    if each := _value_writer(field):
        return lambda values: list(map(each, values))
    return lambda values: values[:]


def _value_writer(field: Any) -> _Convert | None:
    if field.enum_type:
        names = {value.number: value.name for value in field.enum_type.values}
        return names.__getitem__
    writers: dict[int, _Convert] = {
        field.CPPTYPE_MESSAGE: _fields,
        field.CPPTYPE_INT64: str,
        field.CPPTYPE_UINT64: str,
        field.CPPTYPE_DOUBLE: _number,
        field.CPPTYPE_FLOAT: _number,
    }
    if field.type == field.TYPE_BYTES:
        return lambda content: base64.b64encode(content).decode()
    return writers.get(field.cpp_type)


def _number(value: float) -> float | str:
    return value if math.isfinite(value) else json.dumps(value)  # such as "-Infinity"


def _floats(values: Any) -> Any:
    """With the few digits of a float32. Only -inf, on a taken cell, is usual among the rest."""
    numbers = np.array(values[:], np.float32)
    if not (numbers < np.inf).all():
        return list(map(_number, values))
    text = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)
    return orjson.Fragment(text.replace(b"null", b'"-Infinity"'))


def _is_repeated(field: Any) -> bool:
    """protobuf 7 has only the first way to ask, and 5 only the second."""
    return bool(
        field.is_repeated
        if hasattr(field, "is_repeated")
        else field.label == FieldDescriptor.LABEL_REPEATED
    )
