"""Our JSON is held to that of protobuf's own library."""

import json

import pytest
from google.protobuf import json_format
from hypothesis import given, settings
from hypothesis import strategies as st

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import InputError
from tictactoe_server._calls.proto_json import parse_json, write_json

METHODS = pb.DESCRIPTOR.services_by_name["MoveService"].methods
REQUESTS = sorted({method.input_type.name for method in METHODS})
RESPONSES = sorted({method.output_type.name for method in METHODS})

ODD_VALUES = st.sampled_from(
    [
        None,
        True,
        1.0,
        1.5,
        "1",
        " 1",
        "1e3",
        "",
        "-_8",
        "AQ",
        2**31,
        2**63,
        2**70,
        [],
        {},
        [True],
        [1.0],
        [None],
        ["1"],
        "NaN",
        99,
    ]
)


def values_of(field):
    if field.message_type and field.message_type.GetOptions().map_entry:
        return st.dictionaries(st.text(max_size=3), st.floats(), max_size=2)
    if field.message_type:
        one = fields_of(field.message_type)
    elif field.enum_type:
        one = st.sampled_from(list(field.enum_type.values_by_name))
    else:
        one = {
            field.CPPTYPE_INT32: st.integers(-(2**31), 2**31 - 1),
            field.CPPTYPE_INT64: st.integers(-(2**63), 2**63 - 1),
            field.CPPTYPE_BOOL: st.booleans(),
            field.CPPTYPE_FLOAT: st.floats(width=32),
            field.CPPTYPE_DOUBLE: st.floats(),
            field.CPPTYPE_STRING: st.binary() if field.type == field.TYPE_BYTES else st.text(),
        }[field.cpp_type]
    return st.lists(one, max_size=3) if field.is_repeated else one


def fields_of(descriptor):
    return st.fixed_dictionaries({}, optional={f.name: values_of(f) for f in descriptor.fields})


def messages(name):
    kind = getattr(pb, name)
    return fields_of(kind.DESCRIPTOR).map(lambda fields: kind(**fields))


@pytest.mark.parametrize("name", RESPONSES)
@settings(max_examples=25)
@given(data=st.data())
def test_a_response_has_the_librarys_keys_and_reads_back(name, data):
    message = data.draw(messages(name))
    ours = json.loads(write_json(message), parse_constant=pytest.fail)
    theirs = json_format.MessageToDict(message, always_print_fields_with_no_presence=True)
    if name == "MoveScoresResponse":  # its float32 may have other digits, for the same number
        ours = json_format.MessageToDict(
            json_format.ParseDict(ours, type(message)()), always_print_fields_with_no_presence=True
        )
    assert ours == theirs


def test_a_float32_has_no_more_digits_than_it_needs():
    written = write_json(pb.MoveScoresResponse(scores=[0.1, float("-inf")]))
    assert b'"scores":[0.1,"-Infinity"]' in written


@pytest.mark.filterwarnings("ignore:Bool value")
@pytest.mark.parametrize("name", REQUESTS)
@settings(max_examples=60)
@given(data=st.data(), has_own_names=st.booleans())
def test_a_request_is_read_or_refused_as_the_library_would(name, data, has_own_names):
    message = data.draw(messages(name))
    fields = json_format.MessageToDict(message, preserving_proto_field_name=has_own_names)
    part = data.draw(
        st.sampled_from([fields, *(v for v in fields.values() if isinstance(v, dict))])
    )
    if part and data.draw(st.booleans()):
        part[data.draw(st.sampled_from(sorted(part)))] = data.draw(ODD_VALUES)
    body = json.dumps(fields).encode()
    try:
        expected = json_format.Parse(body, type(message)())
    except json_format.ParseError:
        with pytest.raises(InputError):
            parse_json(type(message), body)
    else:
        assert parse_json(type(message), body).SerializeToString() == expected.SerializeToString()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it_is_read(encoding):
    assert parse_json(pb.PlayMoveRequest, '{"move": 4}'.encode(encoding)).move == 4
