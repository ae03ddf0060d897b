"""The profile of c, and the searches, samplers and tests that are built on it."""
