name: tests

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      # The runner has a Docker engine and Chrome, and nothing may be skipped for want of them.
      - run: python3.14 -m venv .venv && .venv/bin/pip install -q tox && .venv/bin/tox
        env:
          SIXWAYS_TEST_NO_SKIPS: "1"

  slow:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Make room for the whole catalogue
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: pip install tox && tox -e slow
