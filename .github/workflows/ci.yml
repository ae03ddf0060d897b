name: CI

on:
  push:
  pull_request:
  schedule:
    - cron: "17 6 1 * *" # monthly, to detect a release of a dependency that changes an output

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: .ci/run
        env:
          CHROMIUM: /usr/bin/google-chrome # preinstalled; Ubuntu's chromium is a snap
