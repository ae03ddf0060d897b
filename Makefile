# Each target installs what it needs in .venv. To choose the Python: make test PYTHON=python3.15
PYTHON ?= python3
VENV ?= .venv
RUN = $(VENV)/bin/python -m

.PHONY: lab test test-fast lint site slides pdf bench study

# In a container the only user is often root, and Jupyter would not start.
lab: $(VENV)/has-test
	$(RUN) jupyterlab --allow-root --LabApp.default_url=/lab/tree/notebooks

test: $(VENV)/has-test
	$(RUN) pytest --nbval

test-fast: $(VENV)/has-test
	$(RUN) pytest -m "not slow"

lint: $(VENV)/has-dev
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

site: $(VENV)/has-site
	rm -rf build/site
	$(RUN) sphinx --fail-on-warning --fresh-env -c docs/site -d build/doctrees . build/site
	@echo "Open build/site/index.html"

slides: $(VENV)/has-site
	$(RUN) helpers slides

pdf: $(VENV)/has-site
	$(RUN) helpers pdf

bench: $(VENV)/has-bench
	$(RUN) benchmarks.speed

study: $(VENV)/has-bench
	$(RUN) benchmarks.study

# An empty file records that an extra of pyproject.toml is installed.
$(VENV)/has-%: pyproject.toml | $(VENV)/bin/pip
	@$(VENV)/bin/python -c 'import sys; sys.version_info >= (3, 15) or sys.exit("$(VENV) has a Python older than 3.15. Delete it, and run make again.")'
	$(RUN) pip install --disable-pip-version-check --editable ".[$*]"
	touch $@

$(VENV)/bin/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("The course requires Python 3.15 or later. Name one, as in: make lab PYTHON=python3.15")'
	$(PYTHON) -m venv $(VENV)
