ENGINE ?= duckdb
ORDERS ?= 1500000
SUITE ?= loads
SPARK ?= 4.3
DIST ?= dist
OLDEST_DBT_PYTHON ?= 3.13
CONDA ?= micromamba
# The files with SQL of their own. sqlfluff ignores a macro's output here: tests/project/test_compiled_sql.py lints that.
LINTED_SQL ?= $(shell cd integration_tests && grep -rlw --include '*.sql' select models tests)
LINT ?= lint
BIN := $(CURDIR)/.venv/bin
UV := .tools/uv/bin/uv

export DO_NOT_TRACK := 1
# uv trusts the system's certificates, as a proxy in front of the package index may require.
export UV_SYSTEM_CERTS := 1

.PHONY: demo tpch package test test-all pytest dbt-utils oldest-dbt lint bench duckdb postgres spark trino

demo: .venv/demo.installed
	@$(BIN)/python -m tooling.demo

tpch: .venv/tpch.installed
	cd examples/tpch && $(BIN)/python extracts.py && $(BIN)/dbt deps --quiet && $(BIN)/dbt build
	cd examples/tpch && $(BIN)/dbt show --quiet --limit 9 --inline "select * from {{ ref('revenue_by_nation') }} order by 2, 1"

package:
	mkdir -p $(DIST)
	git archive --prefix hubsat/ --output $(DIST)/hubsat.tar.gz HEAD dbt_project.yml macros models docs README.md CHANGELOG.md LICENSE

dbt-utils: .venv/dev.installed
	$(BIN)/pytest --quiet -rs tests/project/test_installs.py --exhaustive -k dbt_utils

oldest-dbt: $(UV)
	$(UV) venv --quiet --clear --python $(OLDEST_DBT_PYTHON) .tools/oldest-dbt
	$(UV) pip install --quiet --python .tools/oldest-dbt --group oldest-dbt
	rm -rf .tools/oldest-dbt-project && cp -r integration_tests .tools/oldest-dbt-project
	cd .tools/oldest-dbt-project && rm -rf target dbt_packages package-lock.yml *.duckdb \
		&& echo 'packages: [{local: ../..}]' > packages.yml \
		&& ../oldest-dbt/bin/dbt deps --quiet && ../oldest-dbt/bin/dbt build --quiet && ../oldest-dbt/bin/dbt build --quiet

test: .venv/dev.installed $(ENGINE)
	$(MAKE) --no-print-directory --jobs --keep-going $(LINT) pytest

pytest:
	$(BIN)/pytest --engine $(ENGINE) --numprocesses auto --maxprocesses 4 --dist loadfile --quiet -rfEs $(OPTIONS)

test-all:
	$(MAKE) test OPTIONS='--exhaustive $(OPTIONS)' LINTED_SQL='models tests'

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	cd integration_tests && $(BIN)/dbt deps --quiet && $(BIN)/sqlfluff lint $(LINTED_SQL)

bench: .venv/dev.installed $(ENGINE)
	$(BIN)/python -m benchmark $(SUITE) --engine $(ENGINE) --orders $(ORDERS) $(if $(PEERS),--peers $(PEERS)) $(OPTIONS)

spark: .venv/dev.installed
	$(UV) pip install --quiet --python .venv 'pyspark~=$(SPARK).0'

trino: .venv/trino/opt/trino-server

.venv/trino/opt/trino-server: | .venv/dev.installed
	$(CONDA) create --yes --quiet --prefix $(CURDIR)/.venv/trino --channel conda-forge trino-server=434

# Installs the dependency group of that name in pyproject.toml.
.venv/%.installed: pyproject.toml .venv/created
	$(UV) pip install --quiet --compile-bytecode --python .venv --group $*
	touch $@

# uv downloads the Python of .python-version if the machine has none.
.venv/created: .python-version | $(UV)
	$(UV) venv --quiet --clear --force .venv
	touch $@

$(UV):
	python3 -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv
