"""jaxfault timed beside its peers. See docs/performance.md."""
