from itertools import combinations

import numpy as np
import pytest

from jaxfault.methods.verdicts.checks import CheckedWindows
from jaxfault.methods.verdicts.recordings import decide, decide_each, recording_novelty
from jaxfault.methods.verdicts.stretches import best_stretch

CLASSES = ("normal", "inner", "outer")


def windows(letters, step=1.0, length=2.0):
    """A letter a window: the first of its class, or ? for unknown. By default, long ones."""
    said = np.array(["nio?".index(letter) for letter in letters])
    start, unknown = step * np.arange(len(said)), said == 3
    reasons, novelty = np.where(unknown, "far", ""), np.where(unknown, 1.0, -1.0)
    return CheckedWindows(said, reasons, np.eye(4)[said], novelty, start, start + length)


@pytest.mark.parametrize(
    ("letters", "verdict"),
    [
        *[(clear, "n") for clear in ("n", "nnon", "nnnoonnn", "nn?nnnnonnnn", "onnnnnno")],
        *[(fault, "o") for fault in ("no", "nno", "nnoo", "nnnnnooo", "?????ooo", "iiioooo")],
        ("n" * 40 + "ooo?ooooo" + "n" * 40, "o"),
        *[(doubt, "?") for doubt in ("?", "nnnnn???", "nonino", "nnnnnoi?", "?o??o???")],
    ],
)
def test_few_long_windows(letters, verdict):
    decided = decide(windows(letters), CLASSES)
    assert "nio?"[decided.verdict] == verdict
    assert bool(decided.reason) == (verdict == "?")


def test_short_windows_must_last_a_second():
    said = [decide(windows("n" * 90 + "o" * n, 0.1, 0.1), CLASSES).verdict for n in (9, 10)]
    assert said == [0, 2]


@pytest.mark.parametrize("letters", ["nnnnnooo", "nnnooooo"])
def test_where_no_label_says_which_class_is_healthy_a_change_of_class_is_unknown(letters):
    assert decide(windows(letters), ("A", "B", "C")).reason.startswith("its windows disagree")
    assert decide(windows(letters), ("Healthy", "B", "C")).verdict == 2


def test_the_best_stretch_is_that_of_an_exhaustive_search():
    for gains in np.random.default_rng(0).integers(-2, 2, (200, 12)):
        stretch, total = best_stretch(gains)
        best = max(0, *(gains[a:b].sum() for a, b in combinations(range(13), 2)))
        assert total == gains[stretch].sum() == best


def test_more_doubt_never_clears_a_recording_and_novelty_agrees_with_the_verdict():
    rng = np.random.default_rng(0)
    for count in rng.integers(1, 40, 100):
        letters, said = np.full(count, "n"), []
        for place in rng.permutation(count):
            letters[place] = "?"
            said.append(decide(windows(letters), CLASSES).verdict)
            assert (recording_novelty(windows(letters)) > 0) == (said[-1] == 3)
        assert said == sorted(said)


def test_a_run_decides_each_recording_as_predict_does():
    rng = np.random.default_rng(0)
    each = ["".join(rng.choice(list("nnnnio?"), size)) for size in rng.integers(1, 9, 60)]
    owners = np.repeat(range(60), list(map(len, each)))
    alone = [decide(windows(letters), CLASSES).verdict for letters in each]
    assert decide_each(windows("".join(each)), owners, CLASSES).tolist() == alone
