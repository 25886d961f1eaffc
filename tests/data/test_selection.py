import pandas as pd
import pytest

from jaxfault.common.errors import InputError
from jaxfault.data.selection import select_rows
from jaxfault.data.spec import DataSpec

COLUMNS = ["recording_id", "channel", "fault_type", "bearing_id", "load", "grade", "at_fault"]
METADATA = pd.DataFrame(
    [
        ("a", "x", "normal", "N", 0.0, "none", False),
        ("a", "y", "normal", "N", 0.0, "none", False),
        ("b", "x", "normal", "N", 0.1 + 0.2, "none", False),
        ("c", "x", "inner", "I", 0.0, "1", True),
        ("d", "x", "inner", "I", 0.1 + 0.2, "2", True),
        ("e", "x", "outer", "O", 0.0, "1", True),
        ("f", "z", "unknown", "U", 5.0, "none", False),
    ],
    columns=COLUMNS,
)


def choose(*select, **keys):
    return select_rows(METADATA, DataSpec(dataset="toy", select=select, **keys), "Mend it.")


@pytest.mark.parametrize(
    ("select", "ids"),
    [
        ([{"channel": "x", "load": 0}], "ace"),
        ([{"load": 0.3}], "bd"),
        ([{"load": "0.30"}], "bd"),
        ([{"grade": 1}], "ce"),
        ([{"at_fault": True}], "cde"),
        ([{"fault_type": ["inner", "outer"], "load": 0}, {"bearing_id": "I"}], "cde"),
    ],
)
def test_tables_are_conjunctions_and_are_united(select, ids):
    assert "".join(choose(*select).recording_id) == ids


def test_conditions_and_bearings_become_text():
    rows = choose({"fault_type": "inner"}, condition="load", conditions={"0.0": "idle"})
    assert rows.condition.tolist() == ["idle", "0.3"]
    assert rows.bearing.tolist() == ["I", "I"]
    assert choose({"fault_type": "inner"}, bearing="grade").bearing.tolist() == ["1", "2"]


def test_a_label_is_made_of_several_columns_and_classes_are_named_or_merged():
    keys = {"label": ["fault_type", "grade"], "classes": {"inner 1": "light", "outer 1": "light"}}
    labels = choose({"channel": "x"}, **keys).label.tolist()
    assert labels == ["normal none", "normal none", "light", "inner 2", "light"]
    assert choose({"channel": "z"}, label="bearing_id").label.tolist() == ["U"]


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        ({"chanel": "x"}, {}, "Unknown column 'chanel'. Did you mean 'channel'"),
        ({"channel": "x"}, {"condition": "lod"}, "Did you mean 'load'"),
        ({"channel": "x"}, {"bearing": "bearing"}, "Did you mean 'bearing_id'"),
        ({"bearing_id": ["I", "Q", "R"]}, {}, r"bearing_id = Q, R \(it has I, N, O, U\)\nMend it"),
        ({"bearing_id": "O", "load": 0.3}, {}, "bearing_id = O and load = 0.3"),
        ({"bearing_id": ["I", "O"], "load": 0.3}, {}, "bearing_id = O that meets the rest"),
        ({"channel": "x"}, {"condition": "load", "conditions": {"5": "C5"}}, "condition C5"),
        ({"channel": "x"}, {"condition": "load", "complete": True}, "O in condition 0.3"),
        ({"channel": "x"}, {"label": ["fault_type", "grad"]}, "Did you mean 'grade'"),
        ({"channel": "x"}, {"classes": {"ball": "B"}}, "label ball, which is class B .* has inner"),
        ({"channel": "x"}, {"classes": {"inner": "unknown"}}, "cannot name a class"),
        ({"channel": "z"}, {"label": ["fault_type", "grade"]}, "whose fault is not known"),
        ({"load": 0}, {}, "several channels of recording a: x, y"),
        ({"channel": "x,y"}, {}, "recording b has no channel y"),
        ({"channel": ["x", "z"]}, {}, "set fault_type to .* inner, normal, outer"),
    ],
)
def test_what_is_wrong_is_named(table, keys, message):
    with pytest.raises(InputError, match=message):
        choose(table, **keys)
