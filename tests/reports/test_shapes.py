"""Results that are dicts have exactly the keys that their types declare."""

from pathlib import Path

import pytest
from scripted import RIGHT, WRONG, doubling, write_files, write_records

from upsolve import api
from upsolve.reports.shapes import Report, StudyReport
from upsolve.reports.timeline import story
from upsolve.runs.projects.commands.scoring import ProjectScores
from upsolve.trace import steps


def keys(shape):
    return shape.__annotations__.keys()


def test_show(models):
    models.add("gen", [WRONG, WRONG, RIGHT])
    api.solve(write_records([doubling()]), generator="gen", strategy="recall", critics=["evidence"])
    problem = api.show(problem="0")
    first, second = problem["solves"][0]["rounds"]
    for record, shape in (
        (problem, story.ProblemRecord),
        (problem["solves"][0], story.SolveRecord),
        (first, steps.RoundRecord),
        (first["calls"][0], steps.CallRecord),
        (first["attempt"], steps.AttemptRecord),
        (first["findings"][0], steps.FindingRecord),
        (first["diagnoses"][0], steps.DiagnosisRecord),
        (first["choice"], steps.ChoiceRecord),
        (second["withheld"][0], steps.WithheldRecord),
    ):
        assert record.keys() == keys(shape)


@pytest.mark.slow
def test_reports(models):
    models.add("gen", lambda body: WRONG)
    write_records([doubling()])
    Path("e.toml").write_text('problems = "problems.jsonl"\ngenerator = "gen"\nrounds = 1')
    reports = [api.experiment("e.toml"), api.compare_critics(critics=["evidence"]), api.bench_critics("problems.jsonl")]
    assert all(report.keys() == keys(Report) for report in reports)
    assert all(report["study"].keys() >= StudyReport.__required_keys__ for report in reports)
    assert {key for report in reports for key in report["study"]} == keys(StudyReport)


@pytest.mark.slow
def test_project_scores():
    project = write_files("project", {"a.py": "def a():\n    return 1\n"})
    assert api.project_score(project, reference=project).keys() == keys(ProjectScores)
