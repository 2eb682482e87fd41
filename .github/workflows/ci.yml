name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-24.04
          - os: macos-15
          - os: windows-2025
          # It has the oldest VS Code that `engines` names.
          - os: ubuntu-24.04
            oldest-editor: 4.109.2
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          node-version: 22
          cache: npm
      - name: Install bubblewrap, and let it make user namespaces
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap tmux xvfb
          sudo tee /etc/apparmor.d/bwrap-ci <<'PROFILE'
          abi <abi/4.0>,
          profile bwrap-ci /usr/bin/bwrap flags=(unconfined) {
            userns,
          }
          PROFILE
          sudo apparmor_parser --replace /etc/apparmor.d/bwrap-ci
          bwrap --unshare-user --unshare-net --ro-bind / / true
      - if: ${{ !matrix.oldest-editor }}
        run: npm test
      - name: Test in the oldest VS Code
        if: matrix.oldest-editor
        run: npm test -- test/editor/
        env:
          CODE_SERVER_VERSION: ${{ matrix.oldest-editor }}
      # Elsewhere, `npm test` has done this.
      - name: Test in desktop VS Code
        if: runner.os == 'Linux' && !matrix.oldest-editor
        run: xvfb-run --auto-servernum npx vitest run --project=desktop
