# Every target sets up what it needs, with the versions in constraints.txt.
PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
LOWEST := .venv-lowest
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
TOOLS := $(CURDIR)/.tools
# A model's threads spin while they wait, so beside other work they crawl.
NEED_EVERY_CORE := tests/real/test_models.py tests/real/test_ray.py
PROGRAMS_NEED := .venv-frameworks/.programs .venv-crewai/.programs .venv-clouds/.programs $(TOOLS)/node/.programs

.PHONY: demo demo-system test test-slow lint test-lowest test-real benchmark bytecode

demo: .venv/.base
	$(BIN)/teamgap diagnose hidden-profile -m ref:secretive,rate=0.5 --out runs/demo

demo-system: .venv/.base .venv-refunds/.installed
	$(BIN)/python examples/refunds/standin.py \
		$(BIN)/teamgap diagnose examples/refunds/refunds.yaml --instances examples/refunds/twenty.jsonl \
		--concurrency 2 --out runs/demo-system

test: .venv/.test bytecode
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

test-slow: .venv/.test bytecode
	$(BIN)/pytest -m 'slow and not real' --numprocesses auto --maxprocesses 4

test-lowest: $(LOWEST)/.test
	$(LOWEST)/bin/pytest -m 'not real' --numprocesses auto --maxprocesses 4

lint: .venv/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-real: .venv/.real bytecode .venv-refunds/.installed $(TOOLS)/ollama/bin $(TOOLS)/llama.cpp/bin $(TOOLS)/geckodriver/bin \
		$(PROGRAMS_NEED)
	@{ command -v chromium && command -v chromedriver && command -v firefox-esr; } >/dev/null \
		|| { apt-get update -qq && apt-get install -y -qq chromium chromium-driver firefox-esr >/dev/null; } \
		|| { echo "make test-real needs chromium, chromedriver and firefox-esr on PATH"; exit 1; }
	@kpsewhich booktabs.sty lmodern.sty >/dev/null 2>&1 || { apt-get update -qq \
		&& apt-get install -y -qq --no-install-recommends texlive-latex-recommended lmodern >/dev/null; } \
		|| { echo "make test-real needs pdflatex, with booktabs and lmodern"; exit 1; }
	$(BIN)/pytest -m real --numprocesses 2 $(addprefix --ignore ,$(NEED_EVERY_CORE))
	PATH="$$PATH:$(TOOLS)/ollama/bin:$(TOOLS)/llama.cpp/bin" $(BIN)/pytest -m real $(NEED_EVERY_CORE)

benchmark: .venv/.base bytecode .venv-inspect/bin/inspect .venv-frameworks/.programs .venv-clouds/.programs
	$(BIN)/python -m benchmarks $(ONLY)

# An installed package is compiled. Under PYTHONDONTWRITEBYTECODE, each process would compile this one anew.
bytecode: .venv/.base
	$(BIN)/python -m compileall -q src

# The example program has an environment of its own, without teamgap, as a user's has.
.venv-refunds/.installed: examples/refunds/requirements.txt
	$(PYTHON) -m venv .venv-refunds
	.venv-refunds/bin/python -m pip install --quiet --requirement $<
	touch $@

# Inspect gets an environment of its own, so that neither harness changes the other's libraries.
.venv-inspect/bin/inspect:
	$(PYTHON) -m venv .venv-inspect
	.venv-inspect/bin/python -m pip install --quiet inspect-ai==0.3.298 openai==3.76.1

.venv/.base: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) pip
	$(INSTALL) --editable .
	touch $@

.venv/.lint: .venv/.base
	$(INSTALL) --group lint
	touch $@

.venv/.test: .venv/.base
	$(INSTALL) --group test --editable '.[bedrock,pandas,parquet,rl]'
	touch $@

.venv/.real: .venv/.test
	$(INSTALL) --group real --editable '.[local,ray]'
	touch $@

# The programs in tests/real/programs run as a user's do: in environments of their own, without teamgap.
.venv-%/.programs: tests/real/programs/%.txt | .venv/.base
	$(INSTALL) uv
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) $(@D)
	$(BIN)/uv pip install --quiet --python $(@D) --requirement $<
	touch $@

$(TOOLS)/node/.programs: tests/real/programs/node.txt
	@command -v npm >/dev/null || { echo "make test-real needs Node.js and npm on PATH"; exit 1; }
	npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts --prefix $(@D) $$(cat $<)
	touch $@

# The test tools come last, held to what is installed: they must neither be old nor lift a dependency.
$(LOWEST)/.test: pyproject.toml constraints.txt
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet --constraint constraints.txt uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable '.[bedrock,pandas,parquet,rl]'
	$(LOWEST)/bin/uv pip freeze --quiet --python $(LOWEST) --exclude-editable > $(LOWEST)/versions.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/versions.txt --group test
	touch $@

$(TOOLS)/ollama/bin $(TOOLS)/llama.cpp/bin: BUILD := =*=cpu*

# Each gets a prefix of its own: in a shared one, Ollama loads llama.cpp's libraries and crashes.
$(TOOLS)/%/bin:
	@command -v micromamba >/dev/null || { echo "make test-real needs micromamba, to install $*"; exit 1; }
	micromamba create --yes --quiet --prefix $(TOOLS)/$* --channel conda-forge '$*$(BUILD)'
