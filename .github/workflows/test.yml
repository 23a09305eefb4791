name: Test

on:
  push:
    branches: ["**"]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    name: npm run ${{ matrix.script }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        script: [test, "test:long", compat]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: npm run ${{ matrix.script }}

  image:
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - run: docker build --tag strake .
      - name: Run the controller and the dashboard from its file system
        run: |
          mkdir "$RUNNER_TEMP/image"
          docker export "$(docker create strake)" | sudo tar -x -C "$RUNNER_TEMP/image"
          sudo env "PATH=$PATH" npm run image -- "$RUNNER_TEMP/image"
        shell: bash
