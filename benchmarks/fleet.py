"""Generates a fleet of any size: `python -m benchmarks.fleet DIR GEES`."""

import sys
from pathlib import Path

TEAMS = 50
HEADER = "apiVersion: gee/v1\nkind: {kind}\nmetadata:\n  name: {name}\n"
GEE = """\
  labels: {{env: prod, shift: "{shift}"}}
spec:
  display_name: Analyst {number}
  description: Watches the figures of region {number}, and reports on them
  role: Data analyst
  model: sonnet
  teams: [{team}]
  mission: Keep the weekly report of region {number} right and on time.
  instructions: |
    Read the latest figures of region {number} before anything else.
    Compare them with those of the week before, and explain each large move.
    Name the source of every number, and say so where one is missing.
  autonomous:
    level: semi-autonomous
    heartbeat_interval_seconds: 3600
    max_actions_per_activation: 30
    delivery_channels: [file, memory]
  guardrails:
    never_do: [Share raw customer data, Delete a source table]
    always_do: [Cite the source]
    resource_limits: {{max_cost_usd_per_activation: 2, max_files_written_per_activation: 20}}
    permissions:
      tools: {{mode: exclude, items: [SendNotification]}}
"""
TEAM = """\
spec:
  description: Regional team {number}
  repos: [https://example.com/reports-{number}.git]
  guardrails:
    never_do: [Publish without review]
    resource_limits: {{max_cost_usd_per_day: 10}}
"""


def gee_manifest(folder: Path, number: int) -> Path:
    return folder / "gees" / f"gee-{number}.yaml"


def write_fleet(folder: Path, gees: int, big_team: int = 0) -> None:
    """One file a Gee, in at most 50 teams. The first `big_team` Gees are all in one."""
    teams = min(TEAMS, max(gees // 5, 1))
    (folder / "gees").mkdir(parents=True)
    (folder / "teams").mkdir()
    for number in range(teams):
        text = HEADER.format(kind="Team", name=f"team-{number}") + TEAM.format(number=number)
        (folder / "teams" / f"team-{number}.yaml").write_text(text)
    for number in range(gees):
        team = f"team-{0 if number < big_team else number % teams}"
        body = GEE.format(number=number, team=team, shift=number % 3)
        gee_manifest(folder, number).write_text(HEADER.format(kind="Gee", name=f"gee-{number}") + body)


if __name__ == "__main__":
    write_fleet(Path(sys.argv[1]), int(sys.argv[2]))
