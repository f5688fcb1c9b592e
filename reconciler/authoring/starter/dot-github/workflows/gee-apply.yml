# Applies the branch, with prune, on the machine that has the home. If that machine runs `gee sync`,
# delete this file. Never give a public repository a self-hosted runner: use `gee sync` there.
name: Apply the fleet

on:
  push:
    branches: ["__BRANCH__"]
  workflow_dispatch:

permissions: {}

concurrency:
  group: gee-apply
  cancel-in-progress: false

jobs:
  apply:
    name: gee apply
    runs-on: [self-hosted, gee-home]
    timeout-minutes: 60 # a rename or a removal waits for the Gee's running activation
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: "__BRANCH__" # its tip, so that a late or repeated run cannot apply an older commit
          persist-credentials: false
__GUARD__
      - uses: __ACTION__
        with:
          command: apply
          executable: gee # the runner's own, which also runs the Gees
