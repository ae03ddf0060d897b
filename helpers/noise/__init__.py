"""Noise models: the correlation and the scale of the errors, and their selection."""
