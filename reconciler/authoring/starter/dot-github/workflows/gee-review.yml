# Shows who gains authority, and fails until someone accepts that by adding the label accept-widening.
# It needs no home and no secret. A fork's token cannot comment, so there the job summary is the review.
name: Review the fleet

on:
  pull_request:
    branches: ["__BRANCH__"]
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions: {}

# An older run must not overwrite a newer one's comment.
concurrency:
  group: gee-review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    name: gee review
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0 # the review merges the two branches, so it needs their history
          persist-credentials: false
__GUARD__
      - uses: __ACTION__
        with:
          command: review
          accept-label: accept-widening
