name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    strategy:
      fail-fast: false
      matrix:
        script: [.ci/run, scripts/check-installs]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: dtolnay/rust-toolchain@1.95
        with:
          components: clippy, rustfmt
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/test --setup
      - run: ${{ matrix.script }}

  platforms:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: dtolnay/rust-toolchain@1.95
      - uses: mamba-org/setup-micromamba@v2
      - name: Build the command that ARM's results are compared with
        run: python -m venv .venv && .venv/bin/pip install .
      - run: scripts/check-platforms
