"""Terms: the columns that a model adds to the design matrix. One file for each."""
