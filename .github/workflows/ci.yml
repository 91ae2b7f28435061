---
name: CI

"on":
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  make:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-more, compat-versions, compat-clouds, compat-release, packaging, alerts]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          # The last is python3.
          python-version: |
            3.13
            3.11
      - if: matrix.target == 'alerts'
        uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - if: matrix.target == 'alerts'
        name: Install Prometheus and Alertmanager, without starting their services
        run: |
          sudo systemctl mask prometheus prometheus-alertmanager
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends prometheus prometheus-alertmanager
      - run: make ${{ matrix.target }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: sandbox-logs-${{ matrix.target }}
          path: .sandbox/logs
          include-hidden-files: true
          if-no-files-found: ignore

  sanity:
    name: ansible-test sanity (${{ matrix.core }})
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        core: ["2.19", "2.22"]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install 'ansible-core==${{ matrix.core }}.*'
      - name: Test what is shipped
        run: |
          # In the checkout, ansible.cfg would make the collection look installed already.
          cd "$RUNNER_TEMP"
          ansible-galaxy collection install --collections-path . "$GITHUB_WORKSPACE"
          installed=ansible_collections/flotilla/openstack
          test -f "$installed/MANIFEST.json"
          install -D "$GITHUB_WORKSPACE/tests/config.yml" "$installed/tests/config.yml"
          cd "$installed"
          ansible-test sanity --docker --color
