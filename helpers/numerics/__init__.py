"""Numerical routines that know nothing about the models."""
