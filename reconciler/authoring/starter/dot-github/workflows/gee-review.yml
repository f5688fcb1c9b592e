# Shows who gains authority, and fails until someone accepts that by adding the label accept-widening.
# It needs no home and no secret. A fork's token cannot comment, so there the job summary is the review.
name: Review the fleet

on:
  pull_request:
    branches: ["__BRANCH__"]
    # `edited` is the only event for a pull request that is moved to this branch.
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group: # a merge queue waits for this check too

permissions: {}

# A push ends the review of the push before. Any other run has a group of its own, so it cancels
# nothing: a required check that was cancelled can block the merge.
concurrency:
  group: gee-review-${{ github.event.pull_request.number }}-${{ contains(fromJSON('["opened", "synchronize"]'), github.event.action) && 'push' || github.run_id }}
  cancel-in-progress: ${{ github.event.action == 'synchronize' }}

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
