"""Validation of arguments: numbers, dates, covariates and the table of observations."""
