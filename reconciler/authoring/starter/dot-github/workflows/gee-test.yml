# Runs the Tests that a pull request touches, with a real model. It is skipped until the repository has the
# secret ANTHROPIC_API_KEY, and for a fork, which gets no secret. Never change it to pull_request_target.
name: Test the Gees

on:
  pull_request:
    branches: ["__BRANCH__"]

permissions: {}

concurrency:
  group: gee-test-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  key:
    name: Look for a key
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      present: ${{ steps.look.outputs.present }}
    steps:
      - id: look
        env:
          PRESENT: ${{ secrets.ANTHROPIC_API_KEY != '' }}
        run: echo "present=$PRESENT" >>"$GITHUB_OUTPUT"

  test:
    name: gee test
    needs: key
    if: needs.key.outputs.present == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - name: Install the sandbox
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0 # models, repos and limits are taken from the base branch
          persist-credentials: false
__GUARD__
      - uses: __ACTION__
        with:
          command: test
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          max-cost: "2"
