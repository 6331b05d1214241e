# The Python tools that ./dev test and ./dev lint use.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - ruff=0.16
  - mypy=1.20
  - numpy
  - scipy
  - pandas
  - matplotlib-base
  - nanobind=2
  - scikit-build-core
  - pip
  - pytest
