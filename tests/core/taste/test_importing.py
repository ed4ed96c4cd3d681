from contextlib import suppress

import numpy as np
import orjson
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oddly.core.errors import OddlyError
from oddly.core.taste.export_file import (
    MAX_IMPORT_BYTES,
    MAX_IMPORT_ROWS,
    MAX_IMPORT_VALUES,
    write_export,
)
from oddly.core.taste.importing import read_validated_export
from oddly.core.taste.records import Group, PlaylistSource, TasteData, Vote
from oddly.core.taste.validation import ValidationResult
from oddly.core.taste.vector_codec import decode_vectors
from tests.tastes import make_answer

RAW = np.arange(12.0).reshape(3, 4)
VOTE = Vote("vote", 5.0, PlaylistSource.RANDOM, PlaylistSource.DEFAULT)
DATA = TasteData(
    (make_answer("abc", 0, raw=RAW), make_answer("abd", None, raw=RAW)),
    (VOTE,),
    (Group("genre: Jazz", ("a", "b")),),
)


@pytest.fixture
def export(tmp_path):
    write_export(tmp_path / "taste.json", DATA)
    return tmp_path / "taste.json"


def test_an_export_has_the_vectors_and_no_titles(export):
    answer, _ = read_validated_export(export).answers
    assert (answer.track_ids, answer.odd_index, answer.feature_version) == (
        ("a", "b", "c"),
        0,
        "v1",
    )
    np.testing.assert_array_equal(decode_vectors(answer), RAW)
    assert read_validated_export(export)[1:] == DATA[1:]
    assert b"Title" not in export.read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"votes"', b'"vo', "not a taste export, or is corrupt"),
        (b"oddly taste", b"other", "not a taste export"),
        (b'"format":1', b'"format":2', "newer Oddly"),
        (b'"odd":0', b'"odd":3', "corrupt: row 1 of 'answers': .*odd"),
        (b'"id":"b"', b'"id":"a"', "three different tracks"),
        (b'"vector":"AAAA', b'"vector":"!AAA', "base64"),
        (b'"vector":"AAAA', b'"vector":"', "truncated"),
        (b'"vector":"AAAA', b'"vector":"AH4A', "not finite"),
        (b'"winner":"random"', b'"winner":"default"', "two kinds of playlist"),
        (b'"votes":[', b'"votes":[' + b"0," * MAX_IMPORT_VALUES, "500,000 JSON values"),
        (b'"format":1', b'"format":1,"method":"other"', "corrupt: .*method"),
        (b'"format":1', b'"format":"1"', "Expected `int`.*format"),
        (b'"votes":[', b'"votes":[' + b"0," * MAX_IMPORT_ROWS, "over the limit of 10,000 votes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_the_reason(export, old, new, message):
    export.write_bytes(export.read_bytes().replace(old, new, 1))
    with pytest.raises(OddlyError, match=message):
        read_validated_export(export)


def test_a_missing_or_oversized_file_is_refused(export):
    with export.open("ab") as file:
        file.truncate(MAX_IMPORT_BYTES + 1)
    with pytest.raises(OddlyError, match="over the limit of 100 MB"):
        read_validated_export(export)
    with pytest.raises(OddlyError, match="cannot read"):
        read_validated_export(export.parent)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_wrong_value_is_refused_or_harmless(export, data):
    document = node = orjson.loads(export.read_bytes())
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not isinstance(node[key], dict | list) or not data.draw(st.integers(0, 5)):
            break
        node = node[key]
    node[key] = data.draw(st.sampled_from([None, True, -1, 1e300, "", "é", [], [[]], {}]))
    (changed := export.with_name("changed.json")).write_bytes(orjson.dumps(document))
    with suppress(OddlyError):
        answers = read_validated_export(changed).answers
        assert all(0 < answer.weight <= 1 for answer in answers)
        assert len(ValidationResult.from_answers(answers).personal) == sum(
            a.odd_index is not None for a in answers
        )
