"""From signals to what a method sees: resampling, views, tiling and the table of features."""
