PYTHON ?= python3
BIN := .venv/bin
QUICK := tests/engine tests/shared tests/formats tests/api/test_links.py tests/api/test_related.py tests/api/test_uploads.py

.PHONY: run quick test test-embeddings bench lint docs js install lock

run: .venv/.run  ## Start everything on a sample course.
	@$(BIN)/linkify demo

test: .venv/.dev
	$(BIN)/pytest -n 2 -q

quick: .venv/.dev  ## About a minute: what needs no server of its own, and the API's core on SQLite.
	LINKIFY_DATA=none $(BIN)/pytest -n 2 -q -k 'not postgresql and not production' $(QUICK)

test-embeddings: | $(BIN)/uv  ## In an environment of its own, since the extra changes what `tag all` runs.
	$(BIN)/uv venv -q --allow-existing -p $(BIN)/python .venv/embeddings
	$(BIN)/uv pip install -q -p .venv/embeddings -c constraints.txt -e '.[embeddings]' pytest
	.venv/embeddings/bin/pytest -q tests/taggers/test_models.py tests/taggers/test_encoder.py -k embeddings

bench: .venv/.dev  ## For a shorter run: make bench ARGS='--votes 50000 --stack embedded'
	$(BIN)/python -m benchmarks $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev  ## Build the manual into site/. A broken link or anchor fails the build.
	$(BIN)/mkdocs build --strict

js: .venv/.run clients/js/node_modules  ## Generate the JavaScript client from the API, check its types, and pack it into dist/.
	$(BIN)/python clients/js/write_openapi.py
	mkdir -p dist
	cd clients/js && npm run --silent build && npm run --silent check && npm pack --silent --pack-destination ../../dist

clients/js/node_modules: clients/js/package-lock.json
	cd clients/js && npm ci --no-audit --no-fund
	@touch $@

install: .venv/.dev

lock: $(BIN)/uv  ## Pin the newest versions that pyproject.toml allows.
	$(BIN)/uv export -q --upgrade --no-emit-project --no-header --no-hashes --no-annotate --extra dev --extra docs --extra algorithms -o constraints.txt
	rm uv.lock

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit("Linkify needs Python 3.11 or later; try: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q uv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q -p .venv -c constraints.txt -e '.[algorithms]'
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q -p .venv --compile-bytecode -c constraints.txt -e '.[algorithms,dev,docs]'
	@touch $@
