PYTHON ?= python3
BIN := .venv/bin
# Activates the environment, which is how maturin and pyo3 find it.
export VIRTUAL_ENV := $(CURDIR)/.venv
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)

.PHONY: build demo test lint format bench dist docs api figures

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --group dev
	touch $@

build: .venv/ready
	$(BIN)/maturin develop --release --locked --quiet

demo: build
	$(BIN)/python examples/demo.py demo.png

lint: build
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy

test: lint
	cargo test --locked
	$(BIN)/pytest --numprocesses 2

format: .venv/ready
	cargo fmt --all
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

# zig links against an old glibc, so the wheel suits any Linux since 2014.
dist: .venv/ready
	$(BIN)/python -m pip install --quiet --group dist
	rm -rf dist
	$(BIN)/maturin sdist --out dist
	$(BIN)/maturin build --release --locked --strip --out dist \
		$(if $(filter Linux,$(shell uname)),--zig --compatibility manylinux2014)

SPHINX := $(BIN)/python -m pip install --quiet --group docs && \
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs

docs: build
	$(SPHINX) docs build/docs

api: build
	$(SPHINX) docs/api build/api

figures: build
	MPLBACKEND=Agg $(BIN)/python scripts/run_page.py README.md docs/*.md docs/jobs/*.md

# The peers are large, so they get an environment of their own.
.venv-peers/ready: pyproject.toml
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --group peers
	touch $@

bench: .venv-peers/ready
	.venv-peers/bin/python -m pip install --quiet .
	.venv-peers/bin/python benches/compare.py $(if $(SIMD),--simd $(SIMD)) $(ARGS)
