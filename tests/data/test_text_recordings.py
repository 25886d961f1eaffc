import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxfault.common.errors import InputError
from jaxfault.data.files import read_recording

SIGNAL = np.random.default_rng(0).normal(size=3000).round(5)
quick = settings(derandomize=True, deadline=None, max_examples=150, database=None)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "a.csv"

    def read(text, **options):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_recording(path, **options)

    return read


def rows(form, rate=1000, count=100):
    return "".join(form.format(t=n / rate, n=n, x=x) + "\n" for n, x in enumerate(SIGNAL[:count]))


@quick
@given(
    style=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]),
    start=st.sampled_from(["", "\ufeff", "Pump 3\n\n", '# 5" shaft, run 2\nOperator: A\n']),
    header=st.sampled_from([[], ["time", "acc"], ["TIME (s)", "Acc (g)"]]),
    before=st.sampled_from(["", " "]),
    after=st.sampled_from(["", " ", "\t"]),
    surplus=st.sampled_from([[], [""], ["", "", ""], ["OK"]]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\n  \n"]),
    timed=st.booleans(),
)
def test_habits_do_not_change_the_reading(
    read, style, start, header, before, after, surplus, newline, timed
):
    separator, decimal = style
    after = " " if after == separator else after
    table = [[f"{n / 8000:.6f}", f"{x}"] for n, x in enumerate(SIGNAL[:80])]
    table = [[cell.replace(".", decimal) for cell in row] + surplus for row in table]
    lines = [(before + separator + after).join(row[not timed :]) for row in [header, *table] if row]
    recording = read(start + newline.join(lines), sample_rate=None if timed else 8000)
    assert recording.sample_rate == 8000
    np.testing.assert_allclose(recording.signal, SIGNAL[:80], rtol=1e-6)


@pytest.mark.parametrize("rate", [1000, 1024, 12_000, 25_600, 44_100, 51_200, 97_656])
@pytest.mark.parametrize("form", ["{t:.5f}", "{t:g}", "{t:.4e}", "{t}"])
def test_rounded_stamps_give_the_rate(read, rate, form):
    found = read("time,x\n" + rows(form + ",{x}", rate, 3000)).sample_rate
    assert found == (pytest.approx(rate, rel=3e-4) if rate == 97_656 else rate)


@pytest.mark.parametrize(
    "text",
    [
        "time_ms,x\n" + rows("{n},{x}"),
        "Time,x\nms,g\n" + rows("{n},{x}"),
        "t [µs],x\n" + rows("{n}000,{x}"),
        "timestamp,x\n" + rows("1700000000.{n:03},{x}"),
        "when,x\n" + rows("2024-05-01 10:00:00.{n:03},{x}"),
        "when;x\n" + rows("01.05.2024 10:00:00,{n:03};{x}"),
        "Sample rate: 1 kHz\nx\n" + rows("{x}"),
        "Sampling frequency [Hz],1000\n" + rows("{n},{x}"),
        "# fs=1000\n" + rows("{x}") + "End of data\n",
        "2024 pump test\nfs=1000\nx\n" + rows("{x}"),
        ",0,1\n" + rows("{n},{t},{x}"),
        "time,x\n" + rows("{t},{x},0"),
        "time,x,load\n" + rows("{t},{x},1 hp"),
        "time,x\n" + rows('"{t}","{x}"') + ",\n,\n",
    ],
    ids=lambda text: text[:20],
)
def test_ways_to_state_a_kilohertz(read, text):
    recording = read(text)
    assert recording.sample_rate == 1000
    np.testing.assert_allclose(recording.signal, SIGNAL[:100], rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,x\n" + rows("{t},{x}", rate=12), "names no unit"),
        ("time,x\n" + rows("{n},{x}"), "rate is not known"),
        ("time,x\n" + rows("{t},{x}") + "0.5,1\n", "not evenly spaced"),
        ("Rate: 1800\nx\n" + rows("{x}"), "rate is not known"),
        ("Sample rate: 2000\ntime,x\n" + rows("{t},{x}"), "disagree"),
        ("time\n" + rows("{t}"), "no signal"),
        ("time,x\n\n" + rows("{t},{x}").replace(str(SIGNAL[2]), "ERR"), "line 5 has 'ERR'"),
        ("time,x\n" + rows("{t},{x}").replace(str(SIGNAL[2]), ""), "first being sample 3"),
        ("fs=1000\n" + rows("{x}").replace(str(SIGNAL[2]), "NaN"), "first being sample 3"),
        ("time,x\n" + rows("{t:.3f},{x}").replace(".", ","), "commas may mark decimals"),
        ("512,498\n507,530\n519,488\n" * 9, "two columns, or one with a decimal comma"),
        ("a;b\n" + "998;1\n1,002;3\n991;2\n" * 9, "thousands"),
        ("x (m/s²)\n1\n".encode("cp1252"), "not UTF-8"),
        ("time,x\n", "no rows"),
        ("x\n\uff10.\uff15\n" + rows("{x}"), "line 2 has"),  # full-width digits are no header
        ("x\n#DIV/0!\n" + rows("{x}"), "line 2 has '#DIV/0!'"),
        ("when,x\n" + rows("2024-05-01 10:00:00.{n:03},{x}") + "Total,7", "line 102 has 'Total'"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_unclear_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@quick
@given(st.lists(st.sampled_from([*',;\t "\n\n\n.-:e01', "time", "x", "nan", "0.5"])).map("".join))
def test_any_text_gives_a_recording_or_a_message(read, text):
    try:
        outcome = read(text, sample_rate=1000).name
    except InputError as error:
        outcome = str(error)
    assert "a.csv" in outcome
