import pytest
from pydantic import ValidationError

from jaxfault.data.spec import DataSpec


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({}, "exactly one"),
        ({"dataset": "cwru", "simulated": {}}, "exactly one"),
        ({"dataset": "cwru", "conditon": "load"}, "conditon"),
        ({"dataset": "cwru", "conditions": {"0": "C0"}}, "need condition"),
        ({"dataset": "cwru", "select": [{"load": []}]}, "at least 1"),
        ({"dataset": "cwru", "orders": {"bpfi": -1}}, "greater than 0"),
        ({"dataset": "paderborn", "files": ["K001.rar"]}, "with select"),
        ({"manifest": "pumps.csv", "select": [{"load": 0}]}, "only a dataset takes select"),
        ({"simulated": {"seconds": 0}}, "seconds"),
    ],
)
def test_tables_that_cannot_mean_anything_are_refused(table, message):
    with pytest.raises(ValidationError, match=message):
        DataSpec(**table)


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ({"dataset": "cwru", "select": [{"load": [0, 1.5], "sensor_at_fault": True}]}, "cwru"),
        ({"dataset": "cwru", "machine": "Fan end"}, "Fan end"),
        ({"manifest": "plant/pumps.csv"}, "pumps"),
        ({"simulated": {}}, "rig"),
    ],
)
def test_a_table_has_a_name_and_survives_json(table, name):
    spec = DataSpec(**table)
    assert spec.name == name
    assert DataSpec.model_validate_json(spec.model_dump_json()) == spec
