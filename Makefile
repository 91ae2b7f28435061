# Each target sets up all that it needs, from python3 and make alone.

PYTHON ?= python3
# For `make compat`: ansible-core 2.15 needs Python 3.11, and the newest release 3.13.
OLDEST_PYTHON ?= python3.11
NEWEST_PYTHON ?= python3.13
WORKERS ?= 4
# More options for the sandbox and for pytest, as in: make test PYTEST_ARGS='-k quota'
SANDBOX_ARGS ?=
PYTEST_ARGS ?=

BIN := .venv/bin
TOOLS := .venv/installed.stamp
ENVS := .cache/envs
# Hands the tests out one by one, so that long ones are shared, and those that need the sandbox alone come last.
IN_ORDER := --dist load --maxschedchunk 1
ON_SANDBOX = $(SANDBOX) run --traffic $(SANDBOX_ARGS) -- $(BIN)/pytest tests/integration $(IN_ORDER)
IN_CI := not separate and not soak
# Those that can share one start of the sandbox.
PROFILES := access-rules,cells,late-offload,no-date,routed,schedulers,soft-delete,unified-limits,unique-names
ON_CLOUDS = $(BIN)/pytest tests/integration/clouds $(IN_ORDER) -n 2 -m separate
SANDBOX := $(BIN)/python -m tests.sandbox
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate \
	--custom-compile-command 'make pins'

export PATH := $(CURDIR)/$(BIN):$(PATH)

# Most targets start the sandbox, of which there can be only one.
.NOTPARALLEL:
.PHONY: help demo test test-more test-real check lint types unit simulate integration sandbox sandbox-down pins
.PHONY: dist packaging compat compat-versions compat-clouds compat-release alerts soak bench

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: $(TOOLS) ## Release a good and a bad application, scale, change the image and drain a host, on the sandbox
	$(SANDBOX) run --traffic $(SANDBOX_ARGS) -- $(BIN)/python -m examples.demo.demo

# The simulator takes the time in which the tests on the sandbox wait.
test: lint types unit ## Run every check, the unit tests and the main integration tests; with MORE=1, all of them
	@log=$$(mktemp); nice -n 19 $(MAKE) --no-print-directory simulate >$$log 2>&1 & trap "kill $$!" INT TERM; \
	$(MAKE) --no-print-directory integration; status=$$?; wait $$! || status=1; cat $$log; rm $$log; exit $$status

test-more: $(TOOLS) ## Run the integration tests that `test` leaves out, which are marked `more`
	$(ON_SANDBOX) -n $(WORKERS) -m 'more and $(IN_CI)' $(PYTEST_ARGS)

test-real: $(TOOLS) ## Run the tests on real guests, under libvirt and QEMU; needs root and Debian's packages
	$(SANDBOX) run --real $(SANDBOX_ARGS) -- $(BIN)/pytest tests/integration/real $(IN_ORDER) -n 2 -m real $(PYTEST_ARGS)

check: lint types unit simulate ## Run all that needs no cloud

lint: $(TOOLS) ## Check style, layers and Ansible content
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=.dev $(BIN)/lint-imports
	$(BIN)/ansible-lint

types: $(TOOLS) ## Check types
	$(BIN)/mypy -p ansible_collections.flotilla.openstack.plugins -p tests.sandbox -p tests.harness

unit: $(TOOLS) ## Run the unit tests
	$(BIN)/pytest tests/unit -n 2

simulate: $(TOOLS) ## Run 5,000 tasks in the simulator
	$(BIN)/pytest tests/simulator $(IN_ORDER) -n 2

integration: $(TOOLS) ## Run the main integration tests on the sandbox
	$(ON_SANDBOX) -n $(WORKERS) -m '$(if $(MORE),,not more and )$(IN_CI)' $(PYTEST_ARGS)

soak: override SANDBOX_ARGS += --heat
soak: $(TOOLS) ## Run 200,000 simulated tasks, every fault run, the long random walk, and the cases marked `soak`
	$(BIN)/pytest tests/simulator -n auto -m soak
	SOAK=1 $(ON_SANDBOX) -n 6 -m 'not separate' -k 'faults or walk or soak' $(PYTEST_ARGS)

bench: $(TOOLS) .cache/peers/installed.stamp ## Measure the planners, and the modules beside Heat and openstack.cloud
	$(BIN)/python tests/benchmarks/planning_moves.py
	$(BIN)/python tests/benchmarks/rolling_maintenance.py
	PYTHONPATH=.dev $(BIN)/python -m tests.benchmarks.planning_slots
	$(SANDBOX) run --heat -- $(BIN)/python -m tests.benchmarks.against_peers
	$(SANDBOX) run -- $(BIN)/python -m tests.benchmarks.no_change
	$(SANDBOX) run --hosts 20 -- $(BIN)/python -m tests.benchmarks.anti_affinity
	$(SANDBOX) run --heat -- $(BIN)/python -m tests.benchmarks.cases handover latency drain reads
	$(SANDBOX) run --hosts 40 --vcpus 32 -- $(BIN)/python -m tests.benchmarks.cases large
	$(SANDBOX) run --hosts 40 --vcpus 32 -- $(BIN)/python -m tests.benchmarks.cases largest
	$(SANDBOX) run --heat --traffic -- $(BIN)/python -m tests.benchmarks.lost_requests
	$(SANDBOX) run -- $(BIN)/python -m tests.benchmarks.following_load
	$(SANDBOX) run -- $(BIN)/python -m tests.benchmarks.updates
	$(SANDBOX) run --traffic -- $(BIN)/python -m tests.benchmarks.releasing
	$(SANDBOX) run --heat --traffic -- $(BIN)/python -m tests.benchmarks.growing

dist: $(TOOLS) ## Build the collection's tarball in build/
	$(BIN)/ansible-galaxy collection build --force --output-path build

packaging: $(ENVS)/packaging/installed.stamp ## Run galaxy-importer, antsibull and ansible-builder on the tarball
	$(BIN)/pytest -m separate tests/unit/collection/test_publishing.py $(PYTEST_ARGS)

compat: compat-versions compat-clouds compat-release ## Run the three that follow

compat-versions: $(ENVS)/oldest/installed.stamp $(ENVS)/newest/installed.stamp ## Try the oldest and newest Ansible and SDK
	$(BIN)/pytest -m separate tests/unit/collection/test_awx_configuration.py tests/unit/collection/test_awx_secrets.py
	$(SANDBOX) run $(SANDBOX_ARGS) -- $(BIN)/pytest -m separate tests/integration/ecosystem/test_versions.py \
		tests/integration/application $(PYTEST_ARGS)

compat-clouds: $(TOOLS) ## Try other configurations of OpenStack
	$(SANDBOX) run --profiles $(PROFILES) -- $(ON_CLOUDS) -k 'not bare_network and not neutron_dns' $(PYTEST_ARGS)
	$(SANDBOX) run --profiles bare-network -- $(ON_CLOUDS) -k bare_network $(PYTEST_ARGS)
	$(SANDBOX) run --traffic --profiles min-ttl,neutron-dns -- $(ON_CLOUDS) -k neutron_dns $(PYTEST_ARGS)

compat-release: $(TOOLS) ## Run the scaling, moves and role tests on OpenStack 2023.1
	$(SANDBOX) run --release 2023.1 -- $(BIN)/pytest tests/integration/scaling tests/integration/moves $(IN_ORDER) \
		-n $(WORKERS) -m '$(IN_CI) and not (traffic or heat)' $(PYTEST_ARGS)

alerts: $(ENVS)/alerts/installed.stamp ## Scale on alerts and on load; needs Java 17 or newer, Prometheus and Alertmanager
	$(SANDBOX) run $(SANDBOX_ARGS) -- $(BIN)/pytest -m separate tests/integration/ecosystem/test_alerts.py \
		tests/integration/ecosystem/test_prometheus.py $(PYTEST_ARGS)

sandbox: $(TOOLS) ## Start a real OpenStack on loopback, and leave it running
	@$(SANDBOX) up $(SANDBOX_ARGS)

sandbox-down: $(TOOLS) ## Stop it
	@$(SANDBOX) down

pins: $(TOOLS) ## Compile requirements/*.in
	$(COMPILE) requirements/dev.in -o requirements/dev.txt
	$(COMPILE) requirements/sandbox.in -o requirements/sandbox.txt
	$(COMPILE) requirements/heat.in -o requirements/heat.txt
	$(COMPILE) requirements/traffic.in -o requirements/traffic.txt
	$(COMPILE) requirements/packaging.in -o requirements/packaging.txt
	$(COMPILE) requirements/alerts.in -o requirements/alerts.txt
	$(COMPILE) requirements/oldest.in -o requirements/oldest.txt
	$(subst 3.11,3.13,$(COMPILE)) requirements/newest.in -o requirements/newest.txt

$(TOOLS): requirements/dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: set PYTHON.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet "$$(grep '^uv==' $<)"
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirement $<
	@touch $@

ENV_PYTHON = $(BIN)/python
$(ENVS)/oldest/installed.stamp: ENV_PYTHON = $(OLDEST_PYTHON)
$(ENVS)/newest/installed.stamp: ENV_PYTHON = $(NEWEST_PYTHON)
$(ENVS)/%/installed.stamp: requirements/%.txt | $(TOOLS)
	@$(ENV_PYTHON) -V >/dev/null || { echo "Put $(ENV_PYTHON) on PATH, or set OLDEST_PYTHON or NEWEST_PYTHON."; exit 1; }
	$(ENV_PYTHON) -m venv --clear --without-pip $(@D)
	$(BIN)/uv pip install --quiet --python $(@D)/bin/python --requirement $<
	@touch $@

.cache/peers/installed.stamp: requirements/peers.txt | $(TOOLS)
	$(BIN)/uv pip install --quiet --no-deps --python $(BIN)/python --python-version 3.13 --target $(@D) --requirement $<
	@touch $@
