#!/usr/bin/env bash
# The body of action.yml. Inputs and event data arrive as variables, so no text of theirs is ever code.
# Each exit status is read where it arises: 1 and 3 are answers, not faults.
set -uo pipefail

gee=${INPUT_EXECUTABLE:-$RUNNER_TEMP/gee-action/bin/gee}
manifests=("--filename=$INPUT_PATH" ${INPUT_OVERLAY:+"--overlay=$INPUT_OVERLAY"})
[[ -n $INPUT_HOME ]] && export GEE_HOME=$INPUT_HOME
scratch=$(mktemp -d "$RUNNER_TEMP/gee.XXXXXX") || exit 2
trap 'rm -rf "$scratch"' EXIT

# The level (notice, warning or error) and a sentence, for the log and the job summary.
announce() {
  echo "::$1::$2"
  printf '\n%s\n' "$2" >>"$GITHUB_STEP_SUMMARY"
}

# A file, to the log and the job summary. Indented, none of it is read as Markdown.
quote() {
  [[ -s $1 ]] || return 0
  cat "$1"
  { echo; head -n 500 "$1" | cut -c 1-1000 | sed 's/^/    /'; } >>"$GITHUB_STEP_SUMMARY"
}

run_diff() {
  "$gee" diff "${manifests[@]}" --output=markdown "$@" >"$scratch/report" 2>"$scratch/notes"
}

# Given gee's exit status. Unless it failed, its report holds all that a reader needs.
show_report() {
  cat "$scratch/report" >>"$GITHUB_STEP_SUMMARY"
  if (($1 == 2)); then quote "$scratch/notes"; else cat "$scratch/notes"; fi
}

validate() {
  local flags=(--output=github)
  [[ $INPUT_STRICT == false ]] || flags+=(--strict)
  "$gee" validate "${manifests[@]}" "${flags[@]}" && return 0
  announce error "The manifests did not pass gee validate. The annotations say where."
  return 2
}

accept_label_was() {
  [[ -n $INPUT_ACCEPT_LABEL && $EVENT_ACTION == "$1" && $EVENT_LABEL == "$INPUT_ACCEPT_LABEL" ]]
}

# A token that may not comment, such as a fork's, must not cost the review.
compare() {
  local flags=("--base=refs/remotes/origin/$PULL_BASE" "--head=$PULL_HEAD" --fail-on-widening) status
  local allowed=() name
  read -ra allowed -d '' <<<"${INPUT_ALLOW_WIDENING:-}"
  for name in ${allowed[@]+"${allowed[@]}"}; do
    flags+=("--allow-widening=$name")
  done
  if [[ -z $INPUT_TOKEN ]]; then
    run_diff "${flags[@]}"
    return
  fi
  local posting=("--comment=$PULL_NUMBER")
  if accept_label_was labeled; then
    posting+=(--accept=now)
  elif [[ -n $INPUT_ACCEPT_LABEL ]] && ! accept_label_was unlabeled; then
    posting+=(--accept=earlier)
  fi
  GEE_FORGE_URL="" GEE_FORGE_TOKEN="" GEE_FORGE_TOKEN_FILE="" GEE_FORGE_TOKEN_COMMAND="" \
    GITHUB_TOKEN=$INPUT_TOKEN run_diff "${flags[@]}" "${posting[@]}"
  status=$?
  ((status == 2)) || return "$status"
  mv "$scratch/notes" "$scratch/refusal"
  run_diff "${flags[@]}"
  status=$?
  if ((status != 2)); then
    cat "$scratch/refusal"
    echo "::warning::The review could not be posted as a comment. It is in the job summary."
  fi
  return "$status"
}

# A label stays on through later pushes. With no comment to record it in, only its adding counts.
judge_widening() {
  if accept_label_was labeled; then
    announce notice "A Gee gains authority. The label $INPUT_ACCEPT_LABEL accepts that for commit $PULL_HEAD."
    return 0
  fi
  local remedy="To accept that, add the label $INPUT_ACCEPT_LABEL. If it is already on, remove it and add it again."
  announce error "A Gee gains authority.${INPUT_ACCEPT_LABEL:+ $remedy}"
  return 3
}

review() {
  # Each pull request passed its own review before it joined the queue, where no label can be added.
  if [[ ${GITHUB_EVENT_NAME:-} == merge_group ]]; then
    validate
    return
  fi
  if [[ -z $PULL_NUMBER ]]; then
    announce error "The review command needs a pull_request event."
    return 2
  fi
  local status
  compare
  status=$?
  show_report "$status"
  case $status in
    0 | 1) status=0 ;;
    3) judge_widening && status=0 ;;
    *) announce error "The change could not be reviewed." ;;
  esac
  validate || status=2
  return "$status"
}

# A Gee's words go only to the summary, as code. In the log, they could pass for the runner's commands.
run_tests() {
  local flags=("--max-cost=$INPUT_MAX_COST" --output=markdown) status
  [[ -z $PULL_NUMBER ]] || flags+=("--base=refs/remotes/origin/$PULL_BASE" --unreviewed)
  [[ -z $INPUT_ANTHROPIC_API_KEY ]] || export ANTHROPIC_API_KEY=$INPUT_ANTHROPIC_API_KEY
  unset INPUT_ANTHROPIC_API_KEY INPUT_TOKEN
  "$gee" test "${manifests[@]}" "${flags[@]}" >"$scratch/report" 2>"$scratch/notes"
  status=$?
  show_report "$status"
  case $status in
    0) ;;
    1) announce error "A Test failed. The job summary says how." ;;
    *) announce error "Not everything could be tested. The job summary says why." ;;
  esac
  return "$status"
}

apply() {
  local status
  "$gee" apply "${manifests[@]}" --prune --keep-rollback >"$scratch/report" 2>&1
  status=$?
  quote "$scratch/report"
  return "$status"
}

drift() {
  local status
  run_diff --prune
  status=$?
  show_report "$status"
  ((status == 1)) && announce error "The home differs from this branch. An apply puts it right."
  return "$status"
}

if ! command -v "$gee" >/dev/null; then
  announce error "gee was not found on this runner. Install it, or correct the action's executable input."
  exit 2
fi
case $INPUT_COMMAND in
  review) review ;;
  validate) validate ;;
  test) run_tests ;;
  apply) apply ;;
  drift) drift ;;
  *)
    announce error "The action's command must be review, validate, test, apply or drift."
    exit 2
    ;;
esac
