name: gee
description: Review a change to a fleet of Gee-Code agents, test it, apply it, or check a home for drift.

inputs:
  command:
    description: review, validate, test, apply or drift.
    default: review
  path:
    description: The manifests, from the root of the repository.
    default: manifests
  overlay:
    description: A folder whose documents merge over the manifests.
    default: ""
  strict:
    description: For review and validate. Unless this is false, a warning fails the job.
    default: "true"
  accept-label:
    description: For review. Adding this label accepts the widening of the commit under review.
    default: accept-widening
  allow-widening:
    description: For review. Widenings that need no label, with spaces between, such as team:storefront or team:*.
    default: ""
  token:
    description: For review. Posts the comment; leave it empty for none.
    default: ${{ github.token }}
  anthropic-api-key:
    description: For test. Only gee itself is given it, and not the step that installs gee.
    default: ""
  max-cost:
    description: For test. The most to spend, in dollars.
    default: "5"
  home:
    description: For apply and drift. Without it, the runner's GEE_HOME, else ~/.gee-code.
    default: ""
  executable:
    description: A gee that the runner already has. Without it, the action installs its own copy with python3.
    default: ""

runs:
  using: composite
  steps:
    - name: Install gee
      if: inputs.executable == ''
      shell: bash
      # Not the checkout, where a pull request's .python-version would choose the interpreter.
      working-directory: ${{ runner.temp }}
      run: python3 -I "$GITHUB_ACTION_PATH/action/install.py" gee-action "$INPUT_COMMAND"
      env:
        INPUT_COMMAND: ${{ inputs.command }}

    - name: Run gee
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_OVERLAY: ${{ inputs.overlay }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_ACCEPT_LABEL: ${{ inputs.accept-label }}
        INPUT_ALLOW_WIDENING: ${{ inputs.allow-widening }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_HOME: ${{ inputs.home }}
        INPUT_EXECUTABLE: ${{ inputs.executable }}
        PULL_NUMBER: ${{ github.event.pull_request.number }}
        PULL_BASE: ${{ github.event.pull_request.base.ref }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        EVENT_ACTION: ${{ github.event.action }}
        EVENT_LABEL: ${{ github.event.label.name }}
