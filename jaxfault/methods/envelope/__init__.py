"""The envelope method: its spectra, its view of a recording and its decision."""
