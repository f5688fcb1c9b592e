# Fails when the home differs from the branch, and changes nothing. If the machine that has the home
# runs `gee sync`, delete this file.
name: Check the fleet for drift

on:
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: gee-drift
  cancel-in-progress: true

jobs:
  drift:
    name: gee drift
    runs-on: [self-hosted, gee-home]
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: "__BRANCH__"
          persist-credentials: false
__GUARD__
      - uses: __ACTION__
        with:
          command: drift
          executable: gee # the runner's own, which also runs the Gees
