"""From a suite to a run folder: loading, planning, fitting and gathering."""
