"""After the timings, each case's ratio to its best peer."""

import pytest

RATES = pytest.StashKey[dict]()


def pytest_configure(config):
    config.stash[RATES] = {}


@pytest.fixture
def record(request):
    def record(case, contender, rate, ours_over_it=None):
        request.config.stash[RATES].setdefault(case, {})[contender] = rate, ours_over_it

    return record


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.section("windows a second, and jaxfault over each peer")
    for case, rows in config.stash[RATES].items():
        ratios = [ratio for _, ratio in rows.values() if ratio]
        best = f": {min(ratios):.2f}× its best peer" if ratios else ""
        terminalreporter.line(f"{case}{best}", bold=True)
        for name, (rate, ratio) in sorted(rows.items(), key=lambda row: -row[1][0]):
            terminalreporter.line(f"  {rate:12,.0f}  {f'{ratio:.2f}×' if ratio else '':>7}  {name}")
