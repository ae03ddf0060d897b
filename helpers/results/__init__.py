"""The result of a fit, as numbers, text and figures."""
