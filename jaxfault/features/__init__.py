"""From signals to what a method sees: resampling, windows, spectra, envelopes, scaling."""
