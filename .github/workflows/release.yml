# docs/releasing.md says what to set up first.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      # With no cache, which another workflow could have written.
      - uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          node-version: 22
          package-manager-cache: false
      - run: node scripts/check-release.mjs "$GITHUB_REF_NAME"
      - run: npm run package -- --all --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: vsix
          path: release/*.vsix
          if-no-files-found: error

  test:
    needs: package
    uses: ./.github/workflows/ci.yml

  # Both registries trust this job's identity, so there is no stored secret. It builds nothing, and runs no install script.
  publish:
    needs: [package, test]
    strategy:
      fail-fast: false
      matrix:
        registry: [marketplace, open-vsx]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    environment: ${{ matrix.registry }}
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          node-version: 22
          package-manager-cache: false
      - run: npm ci --ignore-scripts
      - uses: actions/download-artifact@634f93cb2916e3fdff6788551b99b062d0335ce0 # v5.0.0
        with:
          name: vsix
          path: release
      # With --skip-duplicate, a job that failed halfway can be run again.
      - if: matrix.registry == 'marketplace'
        run: node_modules/.bin/vsce publish --oidc --skip-duplicate --packagePath release/*.vsix
      - if: matrix.registry == 'open-vsx'
        run: node_modules/.bin/ovsx publish --trusted-publishing --skip-duplicate --packagePath release/*.vsix
