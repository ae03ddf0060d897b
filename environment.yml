# From this directory: conda env create -f environment.yml
# pip installs the libraries, at the versions that pyproject.toml requires.
name: nonlinear-regression
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.15
  - pip
  - pip:
      - --editable .[test]
