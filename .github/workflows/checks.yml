name: Checks
on: [push, pull_request]
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
jobs:
  check:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test, test-sanitized]
    steps:
      - uses: actions/checkout@v4
      # Ubuntu denies mounts in a user namespace, where the package's test hides the build tree.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make ${{ matrix.target }}
  guest:
    name: make test-guest
    runs-on: ubuntu-24.04
    container: debian:12 # the guest boots Debian's kernel, which it takes from apt
    timeout-minutes: 45
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: make test-guest
