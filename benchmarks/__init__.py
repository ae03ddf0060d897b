"""The speed benchmark and the simulation study behind docs/speed.md and docs/method.md."""
