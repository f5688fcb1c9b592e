from tests.support.project import gee, resource, team, tools


def fleet(*crew):
    return (
        gee("worker", replicas=3),
        gee("end", metadata={"labels": {"env": "prod"}}),
        gee("loner"),
        team("crew", gees=crew, guardrails=tools("exclude", "Bash")),
        resource("Endeavor", "launch", teams=["crew"], gees=["worker-3"]),
        resource("Guardrail", "law", applies_to="all"),
        resource("Guardrail", "prod", applies_to={"labels": {"env": "prod"}, "teams": ["crew"]}),
    )


def test_the_applied_fleet_and_its_manifests_draw_alike(project):
    project.apply(*fleet("worker"))
    chart = project.gee("graph").expect().out
    assert chart == project.gee("graph", "-f", "manifests").expect().out
    assert [line.strip() for line in chart.splitlines()] == [
        "flowchart LR",
        'Endeavor_launch[["Endeavor launch"]]',
        'everyone(["every Gee"])',
        'Gee_end(["end"])',
        'Gee_loner(["loner"])',
        'Gee_worker_1(["worker ×2"])',
        'Gee_worker_3(["worker-3"])',
        'Guardrail_law{{"Guardrail law"}}',
        'Guardrail_prod{{"Guardrail prod"}}',
        'Team_crew["Team crew"]',
        "Endeavor_launch --> Gee_worker_3",
        "Endeavor_launch --> Team_crew",
        "Guardrail_law -.-> everyone",
        "Guardrail_prod -.-> Gee_end",
        "Guardrail_prod -.-> Team_crew",
        "Team_crew --> Gee_worker_1",
        "Team_crew --> Gee_worker_3",
    ]


def test_one_gee_and_its_scopes_as_json(project):
    project.declare(*fleet("worker"))
    graph = project.gee("graph", "end", "-f", "manifests", "-o", "json").expect().json
    assert [node["id"] for node in graph["nodes"]] == ["Gee/*", "Gee/end", "Guardrail/law", "Guardrail/prod"]
    assert graph["edges"] == [
        {"from": "Guardrail/law", "to": "Gee/*", "relation": "binds"},
        {"from": "Guardrail/prod", "to": "Gee/end", "relation": "binds"},
    ]
    assert "did you mean 'loner'?" in project.gee("graph", "lonre", "-f", "manifests").expect(2).err


def review(project, before, after):
    project.declare(*before)
    project.commit()
    project.declare(*after)
    return project.gee("diff", "--base", "HEAD", "-o", "markdown").expect(1).out


def test_a_review_draws_only_the_part_that_changed(project):
    chart = (
        review(project, fleet("worker", "end"), fleet("worker"))
        .partition("```mermaid\n")[2]
        .partition("```")[0]
    )
    assert "Team_crew -.-x|removed| Gee_end" in chart and 'Gee_end(["end: wider"])' in chart
    assert not any(bystander in chart for bystander in ("worker", "loner", "every Gee"))


def test_a_review_draws_nothing_when_the_change_is_large_or_only_prose(project):
    names = [f"gee-{n}" for n in range(30)]
    gees = [gee(name) for name in names]
    assert "mermaid" not in review(project, [*gees, team("crew")], [*gees, team("crew", gees=names)])
    assert "mermaid" not in review(
        project, fleet("end"), [*fleet("end")[:2], gee("loner", role="Hermit"), *fleet("end")[3:]]
    )
