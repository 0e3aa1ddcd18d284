"""No change to a sound file makes a reader crash. The examples are the same on every run."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz import readers, samples

QUICK = settings(derandomize=True, max_examples=150, deadline=None)
ODD_VALUES = [
    None,
    True,
    0,
    -1.5,
    1e308,
    10**30,
    "",
    "\ud83d",
    "\0",
    "/\0",
    [],
    [[]],
    {},
    {"id": {}},
]
CHANGES = st.lists(st.tuples(st.floats(0, 1), st.binary(max_size=3)), min_size=1, max_size=4)


def places_in(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places_in(value[key], (*path, key))


def with_value(sample, path, value):
    parent = changed = copy.deepcopy(sample)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return changed


def with_changes(data, changes):
    data = bytearray(data)
    for share, new in changes:
        at = int(share * len(data))
        data[at : at + max(1, len(new))] = new
    return bytes(data)


@pytest.mark.parametrize("number", range(len(samples.JSON_SAMPLES)))
def test_any_field_may_hold_any_kind_of_value(number):
    sample = samples.JSON_SAMPLES[number]
    for path in places_in(sample):
        for value in ODD_VALUES:
            readers.check_stream(samples.as_lines(with_value(sample, path, value)))


@QUICK
@given(st.sampled_from(samples.streams()), CHANGES, st.sampled_from(readers.LAYOUTS))
def test_any_bytes_of_a_transcript_may_change(data, changes, layout):
    readers.check_stream(with_changes(data, changes), layout)


PACKED = dict(zip(readers.PACKED_NAMES, samples.packed_files(), strict=True))


@QUICK
@given(st.sampled_from(readers.PACKED_NAMES), CHANGES)
def test_any_bytes_of_an_archive_or_a_store_may_change(name, changes):
    readers.check_file(name, with_changes(PACKED[name], changes))
