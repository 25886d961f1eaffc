"""After the timings, each case's ratio to its best peer."""

import pytest

RATES = pytest.StashKey[dict]()


def pytest_configure(config):
    config.stash[RATES] = {}


@pytest.fixture
def record_rate(request):
    def record(case, contender, rate):
        request.config.stash[RATES].setdefault(case, {})[contender] = rate

    return record


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.section("windows a second, and jaxfault over its best peer")
    for case, rates in config.stash[RATES].items():
        ours = [rate for name, rate in rates.items() if name.startswith("jaxfault")]
        peers = [rate for name, rate in rates.items() if "jaxfault" not in name]
        ratio = f": {max(ours) / max(peers):.2f}×" if ours and peers else ""
        terminalreporter.line(f"{case}{ratio}", bold=True)
        for name, rate in sorted(rates.items(), key=lambda each: -each[1]):
            terminalreporter.line(f"  {rate:12,.0f}  {name}")
