import numpy as np
import pytest
from hypothesis import example, given, settings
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
@example(
    style="|.", start="", header=[], before="", after="\t", surplus=[], newline="\n", timed=True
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
        "when,x\n" + rows("2024-05-01 10:00:00.{n:03},{x}") + "Total,7",
        "Tiempo;Aceleración\n" + rows("{t};{x}"),
        "Время (мс);x\n" + rows("{n};{x}"),
        "Sampling interval,1ms\nx\n" + rows("{x}"),
        "Sample Interval,1000,us\nx\n" + rows("{x}"),
        "Sample rate,1000,1000\nNo.,x\n" + rows("{n},{x}"),
        "Sampling Rate: 1 kS/s\n" + rows("{x}"),
        "Points\n100\nfs\n1000\nAcc\n" + rows("{x}"),
        "100\n" + rows("{t} {x}"),
        rows("{x}") + "\nSample rate: 1000 Hz\nCount\n100\n",
        "t,x\n" + rows("{t},{x}") + "\nFrom,To\n0.1,0.2\n0.3,0.4\n",
        "From,To\n0.1,0.2\n0.3,0.4\n\nt,x\n" + rows("{t},{x}"),
        "".join(f"Setting {n},{n}\n" for n in range(2500)) + "t,x\n" + rows("{t},{x}", count=3000),
        '"Record Length",100,"Points",' + rows(",,,{t},{x}")[3:],
        "Legend\tx\nData\n" + rows("{t}\t{x}"),
        "time,x,load\n" + rows("{t},{x},1 hp"),
        "time,x\n" + rows('"{t}","{x}"') + ",\n,\n",
    ],
    ids=lambda text: text[:20],
)
def test_ways_to_state_a_kilohertz(read, text):
    recording = read(text)
    assert recording.sample_rate == 1000
    np.testing.assert_allclose(
        recording.signal, SIGNAL[: 3000 if len(text) > 9999 else 100], rtol=1e-6
    )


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
        (bytes(range(256)) * 9, "not text"),
        ("time,x\n", "no rows"),
        (
            "fs=1000\nx\n\uff10.\uff15\n" + rows("{x}"),
            "line 3 has",
        ),  # full-width digits are no header
        ("fs=1000\nx\n#DIV/0!\n" + rows("{x}"), "line 3 has '#DIV/0!'"),
        ("fs=1000\nx\n" + rows("{x}").replace(str(SIGNAL[50]), ""), "first being sample 51"),
        ("fs=1000\nx\n" + rows("{x}").replace(str(SIGNAL[1]), '""'), "first being sample 2"),
        ("fs=1000\nx\n" + rows("{x}").replace(str(SIGNAL[5]), "lost"), "line 8 has 'lost'"),
        ("fs=1000\nx\n" + rows("{x}").replace(str(SIGNAL[5]), "9.9E+37"), "over range"),
        ("Delta_X\t0.001\nX\ta\n" + rows("\t{x}").replace(str(SIGNAL[5]), ""), "sample 6"),
        ("t,x\n" + rows("{t},{x}", count=9) + "t,x\n" + rows("{t},{x}"), "rate is not known"),
        ("Delta_X\t0.000020\nx\n" + rows("{x}"), "50,000 or 51,200"),
        ("Angle (deg),x\n" + rows("{t},{x}"), "rate is not known"),
        ("Frequenz;Betrag\n" + rows("{n};{x}"), "is a spectrum"),
        ("Line,f [Hz],x\n" + rows("{n},{t},{x}"), "is a spectrum"),
        ("X_Dimension\tFrequency\nX_Value\tx\n" + rows("\t{x}"), "is a spectrum"),
        ("max,rms,kurtosis,crest\n" + rows("{x},{x},{x},{x}"), "statistic of whole windows"),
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


@pytest.mark.parametrize("rate", [2560, 5120, 6400, 10_000, 10_240, 12_000, 12_800, 25_600, 48_000])
def test_a_step_rounded_to_six_decimals_gives_the_true_rate(read, rate):
    text = f"Delta_X\t{1 / rate:.6f}\nX_Value\tx\n" + rows("\t{x}")
    assert read(text).sample_rate == read(text, sample_rate=rate).sample_rate == rate
    with pytest.raises(InputError, match="disagree"):
        read(text, sample_rate=1.1 * rate)


def test_a_slow_step_without_a_unit_still_refuses_a_wrong_rate(read):
    text = "Sample Interval,0.01\nx\n" + rows("{x}")
    assert read(text, sample_rate=100).sample_rate == 100
    with pytest.raises(InputError, match="disagree"):
        read(text, sample_rate=12_000)


@pytest.mark.parametrize("row", [0, 50, 99])
@pytest.mark.parametrize("word", ["∞", "OVERLOAD", "+++++"])
def test_a_word_in_another_channel_costs_no_sample(read, row, word):
    lines = rows("{t},{x},0.{n}").splitlines()
    lines[row] = f"{lines[row].rpartition(',')[0]},{word}"
    recording = read("\n".join(["time,a,b", *lines]), channel="a")
    np.testing.assert_allclose(recording.signal, SIGNAL[:100], rtol=1e-6)


def test_a_long_file_loses_its_footer_and_nothing_else(read):
    signal = np.tile(SIGNAL, 30)
    text = "fs=1000\n" + "\n".join(map(str, signal)) + "\n\nMean: 0.5\n"
    np.testing.assert_allclose(read(text).signal, signal, rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "options", "channel"),
    [
        (b"a,b\nno header,at all\n1,5\n2,7\n1,6\n", "header=1", "b"),
        (b"9;9\n9;9\n1;5\n2;7\n1;6\n", "start=3", "2"),
        (b"3,5\n2,7\n1,6\n", "separator=comma", "2"),
        (b"5,0\n7,0\n6,0\n", "decimal=comma", None),
        ("Ось;b\n5;1\n7;2\n6;1\n".encode("cp1251"), "encoding=cp1251", "Ось"),
        (b"x,label\n5,0\n7,1\n6,0\n", "label=none", "x"),
    ],
)
def test_options_overrule_the_reader(tmp_path, text, options, channel):
    (tmp_path / "a.csv").write_bytes(text)
    recording = read_recording(f"{tmp_path}/a.csv[{options}]", channel=channel, sample_rate=1000)
    assert recording.signal.tolist() == [5, 7, 6]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.npy[header=2]", "header has no effect"),
        ("a.npy[layout=rows]", "no matrix"),
        ("a.npy[layot=rows]", "Did you mean 'layout'"),
        ("a.npy[layout=row]", "Did you mean 'rows'"),
        ("a.npy[label=y]", "Unknown label column"),
        ("a.npy[start=0]", "number of a line"),
    ],
)
def test_an_option_without_effect_is_an_error(tmp_path, name, message):
    np.save(tmp_path / "a.npy", SIGNAL)
    with pytest.raises(InputError, match=message):
        read_recording(tmp_path / name, sample_rate=1000)


@pytest.mark.parametrize(
    "above",
    [
        ";Title, logger\n;Headers, time,Ax,Ay\n",
        '"TOA5","rig","1"\n"TIMESTAMP","Ax","Ay"\n"TS","g","g"\n"","Smp","Smp"\n',
        "Zeit,Ax,Ay\ns,m/s2,m/s2\n01.01.20 10:00,01.01.20 10:00,01.01.20 10:00\n"
        + "dt =1 ms," * 3
        + "\n",
        "Motor,,Pump\nt,Ax,Ay\n",
        "Legend,Ax,Ay\nOn/Off,ON,ON\n\nData\n",
    ],
)
def test_the_names_are_found_among_other_rows(read, above):
    recording = read(above + rows("{t},{x},1{n}e-{n}"), channel="Ax")
    np.testing.assert_allclose(recording.signal, SIGNAL[:100], rtol=1e-6)
