"""family="poisson": the distribution of counts, their profile, and the choice of their noise."""
