"""`ci github` and `ci gitlab`, against the services' published schemas."""

import json
import shlex
import subprocess
import sys

import pytest
import yaml
from support.cli import rocstack
from support.graphs import write_graph

from rocstack.export.pipelines import (
    GITLAB_NEEDS_LIMIT,
    Pipeline,
    github_workflow,
    gitlab_pipeline,
    job_id,
)
from rocstack.graph.ordering import closure

SCHEMAS = {"github": "vendor.github-workflows", "gitlab": "vendor.gitlab-ci"}
# Names that are keywords of GitLab's, or no ids for GitHub, or the same once made into ids.
COMPONENTS = {"image": ["kit"], "7z": ["image"], "c++": ["7z", "image"], "c.+": [], "c__": []}


def schema_errors(service, *paths):
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", SCHEMAS[service]]
    done = subprocess.run([*command, *paths], capture_output=True, text=True)
    return done.stdout + done.stderr if done.returncode else ""


def jobs_of(document):
    return document.get("jobs") or {k: job for k, job in document.items() if k[0] != "."}


def commands_of(job):
    lines = job.get("script") or [x for s in job["steps"] for x in s.get("run", "").splitlines()]
    return [words[1:] for words in map(shlex.split, lines) if words[0].endswith("/bin/rocstack")]


@pytest.fixture
def ci(tmp_path):
    project = write_graph(tmp_path / "my stack", COMPONENTS, provided=["kit"])
    (tmp_path / ".git").mkdir()
    return lambda *words, status=0: rocstack(
        "-C", project, "ci", *words, "--graph", "demo", status=status
    )


@pytest.mark.parametrize("service", SCHEMAS)
def test_the_schema_accepts_each_kind_of_pipeline(ci, tmp_path, service):
    ci(service, "-o", tmp_path / "folder.yml")
    served = ["--shared-cache", "https://cache.example/rocm", "--verify", "--runner", "big"]
    ci(service, *served, "-o", tmp_path / "served.yml")
    assert schema_errors(service, tmp_path / "folder.yml", tmp_path / "served.yml") == ""
    broken = (tmp_path / "folder.yml").read_text().replace("needs:", "wants:")
    (tmp_path / "broken.yml").write_text(broken)
    assert schema_errors(service, tmp_path / "broken.yml")


@pytest.mark.parametrize("service", SCHEMAS)
def test_each_built_component_has_a_job_with_its_edges(ci, service):
    jobs = jobs_of(yaml.safe_load(ci(service).stdout))
    names = {key: commands_of(job)[0][3] for key, job in jobs.items()}
    edges = {names[key]: [names[n] for n in job.get("needs", [])] for key, job in jobs.items()}
    assert edges == COMPONENTS | {"image": []}


@pytest.mark.parametrize("service", SCHEMAS)
def test_a_job_repeats_the_choices_from_the_top_of_the_checkout(ci, service):
    choices = ["--container", "debian-sid", "--gpu", "gfx90c;gfx942"]
    (job,) = jobs_of(ci(service, "image", "--verify", *choices, "--json").json).values()
    rest = ["image", "--graph", "demo", *choices, "--shared-cache", "rocstack-shared"]
    assert commands_of(job) == [
        ["-C", "my stack", "build", *rest, "--push"],
        ["-C", "my stack", "verify", *rest],
    ]


def test_a_github_job_downloads_what_its_needs_uploaded():
    jobs = github_workflow(Pipeline("demo", {"aa": [], "bb": ["aa"]}))["jobs"]
    upload, download = jobs["build-aa"]["steps"][-1], jobs["build-bb"]["steps"][-3]
    assert "upload-artifact" in upload["uses"]
    assert "download-artifact" in download["uses"]
    assert download["with"].items() <= upload["with"].items()


def test_a_served_cache_gets_the_token_in_one_step_and_no_pull_requests():
    workflow = github_workflow(Pipeline("demo", {"aa": []}, shared_cache="https://cache.example"))
    assert "pull_request" not in workflow["on"]
    steps = workflow["jobs"]["build-aa"]["steps"]
    assert [step["name"] for step in steps if "secrets." in json.dumps(step)] == ["Build aa"]


def test_text_is_expanded_neither_by_github_nor_by_the_shell():
    text = "/mnt/it's ${{ github.sha }} $(false)"
    job = github_workflow(Pipeline("demo", {"aa": []}, shared_cache=text))["jobs"]["build-aa"]
    assert "${{" not in job["steps"][-1]["run"]
    assert text in commands_of(job)[0]


def test_gitlab_s_limit_on_needs_loses_no_edge(tmp_path):
    leaves = [f"leaf{n}" for n in range(2 * GITLAB_NEEDS_LIMIT + 20)]
    edges = {name: [] for name in leaves} | {"wide": leaves, "top": [*leaves, "wide"]}
    document = gitlab_pipeline(Pipeline("demo", edges))
    needs = {key: job["needs"] for key, job in jobs_of(document).items()}
    assert max(map(len, needs.values())) <= GITLAB_NEEDS_LIMIT
    assert closure(needs, ["build-wide"]).keys() >= set(map(job_id, leaves))
    assert needs["build-top"] == ["build-wide"]
    (tmp_path / "wide.yml").write_text(json.dumps(document))
    assert schema_errors("gitlab", tmp_path / "wide.yml") == ""


def test_what_cannot_work_is_refused(ci, tmp_path):
    assert "nothing to build" in ci("github", "kit", status=2).stderr
    done = ci("gitlab", "--shared-cache", "https://me:hunter2@cache.example", status=2)
    assert "hunter2" not in done.stdout + done.stderr
    write_graph(tmp_path / "my stack", {"aa": ["bb"], "bb": ["aa"]})
    assert "aa -> bb -> aa" in ci("gitlab", status=2).stderr


def test_a_checkout_without_rocstack_is_told_to_name_it(ci):
    assert "--install" in ci("gitlab").stderr
    done = ci("gitlab", "--install", "vendor/rocstack")
    assert done.stderr == ""
    assert "pip install -- vendor/rocstack" in done.stdout
