import jaxfault


def test_every_listed_name_can_be_imported():
    assert {"run", "fit", "predict", "InputError"} <= set(jaxfault.__all__)
    assert all(getattr(jaxfault, name).__name__ == name for name in jaxfault.__all__)
