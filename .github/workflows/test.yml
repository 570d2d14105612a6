# The linters and all tests, as .ci/run runs them.
name: test
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The tests mount overlays and start a Docker engine of their own.
    container:
      image: debian:bookworm
      options: --privileged --init
    steps:
      - name: Install git
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Run the linters and the tests
        run: |
          git config --global --add safe.directory "$PWD"
          # An overlay cannot be mounted on the container's own overlay; RUNNER_TEMP is the host's.
          mkdir -m 1777 "$RUNNER_TEMP/tmp"
          mount --bind "$RUNNER_TEMP/tmp" /tmp
          export ROCSTACK_TEST_CACHE=/tmp/rocstack-tests
          PYTEST_ADDOPTS=--junitxml=/tmp/tests.xml .ci/run
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: tests
          path: /tmp/tests.xml
