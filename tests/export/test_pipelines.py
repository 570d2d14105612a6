"""`ci github` and `ci gitlab`: against the services' published schemas, and run by a shell."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from support.cli import rocstack, write_files
from support.git import commit, git
from support.graphs import write_graph

from rocstack.cli.commands.debian.audit import command as audit_command
from rocstack.export.pipelines import requirement
from rocstack.export.pipelines.files import pipeline_file
from rocstack.export.pipelines.github import github_workflow
from rocstack.export.pipelines.gitlab import MOST_NEEDS, gitlab_pipeline
from rocstack.export.pipelines.jobs import Pipeline, PipelineJob, job_id
from rocstack.graph.ordering import closure
from rocstack.util.errors import InputError
from rocstack.util.files import remove_tree

pytestmark = pytest.mark.tools

SCHEMAS = {"github": "vendor.github-workflows", "gitlab": "vendor.gitlab-ci"}
# Names that are keywords of GitLab's, or no ids for GitHub, or the same once made into ids.
COMPONENTS = {"image": ["kit"], "7z": ["image"], "c++": ["7z", "image"], "c.+": [], "c__": []}
PROGRAM = "/opt/rocstack/bin/rocstack"


def schema_errors(service, *paths):
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", SCHEMAS[service]]
    done = subprocess.run([*command, *paths], capture_output=True, text=True)
    return done.stdout + done.stderr if done.returncode else ""


def pipeline_of(edges, **keys):
    jobs = [PipelineJob(name, None, tuple(map(job_id, needs))) for name, needs in edges.items()]
    return Pipeline(graph="demo", jobs=jobs, install=".", timeout_seconds=60, **keys)


def jobs_of(document):
    jobs = document.get("jobs", document)
    return {key: job for key, job in jobs.items() if key.startswith(("build", "gather"))}


def needs_of(job):
    return [need for need in job.get("needs", []) if need != "plan"]


def commands_of(job):
    lines = job.get("script") or [x for s in job["steps"] for x in s.get("run", "").splitlines()]
    return [words[1:] for words in map(shlex.split, lines) if words[0] == PROGRAM]


@pytest.fixture
def ci(tmp_path):
    project = write_graph(tmp_path / "my stack", COMPONENTS, provided=["kit"])
    commit(tmp_path, {"ci/rocstack-1-py3-none-any.whl": ""})
    return lambda *words, status=0: rocstack(
        "-C", project, "ci", *words, "--graph", "demo", status=status
    )


@pytest.mark.parametrize("service", SCHEMAS)
def test_the_schema_accepts_each_kind_of_pipeline(ci, tmp_path, service):
    ci(service, "-o", tmp_path / "folder.yml")
    served = ["--shared-cache", "https://cache.example/rocm", "--verify", "--runner", "big"]
    ci(service, *served, "-o", tmp_path / "served.yml")
    ci(service, "--single-job", "--format", "sdk", "-o", tmp_path / "single.yml")
    files = [tmp_path / f"{name}.yml" for name in ("folder", "served", "single")]
    own = (Path(__file__).parents[2] / f".{service}").glob("workflows/*.yml")
    assert schema_errors(service, *files, *own) == ""
    broken = (tmp_path / "folder.yml").read_text().replace("needs:", "wants:")
    (tmp_path / "broken.yml").write_text(broken)
    assert schema_errors(service, tmp_path / "broken.yml")


@pytest.mark.parametrize("service", SCHEMAS)
def test_each_built_component_has_a_job_with_its_edges(ci, service):
    jobs = jobs_of(yaml.safe_load(ci(service).stdout))
    names = {key: commands_of(job)[0][3] for key, job in jobs.items()}
    edges = {names[key]: [names[n] for n in needs_of(job)] for key, job in jobs.items()}
    assert edges == COMPONENTS | {"image": []}


@pytest.mark.parametrize("service", SCHEMAS)
def test_a_job_repeats_the_choices_from_the_top_of_the_checkout(ci, service):
    choices = ["--container", "ubuntu-24.04", "--gpu", "gfx90c;gfx942"]
    done = ci(service, "image", "--verify", *choices, "--image", "ubuntu:24.04", "--json")
    (job,) = jobs_of(done.json).values()
    assert "ubuntu:24.04" in done.stdout and "debian:trixie" not in done.stdout
    assert [words[:10] for words in commands_of(job)[:3]] == [
        ["-C", "my stack", verb, "image", "--graph", "demo", *choices]
        for verb in ("build", "package", "verify")
    ]
    assert "ubuntu-keyring distro-info-data" in done.stdout
    assert "pip install -- ./ci/rocstack-1-py3-none-any.whl" in done.stdout


@pytest.mark.parametrize("service", SCHEMAS)
def test_only_what_stands_on_gpu_code_has_a_job_for_each_row(ci, tmp_path, service):
    kernels = {"needs": ["host"], "gpu": {"supported": ["gfx942", "gfx1100", "gfx1101"]}}
    write_graph(tmp_path / "my stack", {"host": [], "kernels": kernels, "top": ["host", "kernels"]})
    rows = ["gfx942", "gfx1100,gfx1101"]
    jobs = jobs_of(ci(service, *(f"--gpu-matrix={row}" for row in rows), "--json").json)

    def subject(key):
        words = commands_of(jobs[key])[0]
        return words[3], words[words.index("--gpu") + 1] if "--gpu" in words else None

    assert {subject(key): set(map(subject, needs_of(job))) for key, job in jobs.items()} == {
        ("host", None): set(),
        **{("kernels", row): {("host", None)} for row in rows},
        **{("top", row): {("host", None), ("kernels", row)} for row in rows},
    }
    assert "gfx90a is not supported" in ci(service, "top", "--gpu-matrix=gfx90a", status=2).stderr
    write_graph(
        tmp_path / "my stack", {"host": [], "kernels": kernels, "any": {"gpu": {"option": "T"}}}
    )
    jobs = jobs_of(ci(service, "--gpu-matrix=gfx90a", "--gpu-matrix=gfx942", "--json").json)
    assert [row for name, row in map(subject, jobs) if name == "kernels"] == ["gfx942"]
    assert "has GPU code" in ci(service, "host", "--gpu-matrix=gfx942", status=2).stderr


def test_a_github_job_downloads_what_its_needs_uploaded():
    jobs = github_workflow(pipeline_of({"aa": [], "bb": ["aa"]}))["jobs"]
    upload = jobs["build-aa"]["steps"][-1]
    (download,) = (s for s in jobs["build-bb"]["steps"] if "download-art" in s.get("uses", ""))
    assert "upload-artifact" in upload["uses"]
    assert upload["with"]["name"] == "${{ github.job }}"
    assert (download["with"]["pattern"], download["with"]["path"]) == (
        "build-aa",
        upload["with"]["path"],
    )


def test_a_large_workflow_stays_within_github_s_limit_or_is_refused():
    def written(count):
        edges = {f"part{n}": [f"part{m}" for m in range(min(n, 4))] for n in range(count)}
        return pipeline_file(pipeline_of(edges, service="github", verify=True))

    assert "&id" not in written(3)[0]
    text, document = written(230)
    assert len(text) < 500_000 and yaml.load(text, yaml.CSafeLoader) == document
    with pytest.raises(InputError, match="500 KB"):
        written(400)


def test_a_pull_request_has_jobs_only_for_what_changed_and_its_dependents(ci, tmp_path):
    def shell(lines, **env):
        script = "\n".join(lines).replace(PROGRAM, f"{sys.executable} -m rocstack")
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | env, check=True)

    def narrowed():
        shell(gitlab["rocstack-plan"]["script"], SINCE=base)
        (included,) = gitlab["rocstack-changed"]["trigger"]["include"]
        return tmp_path / included["artifact"]

    commit(tmp_path, {".gitignore": "/*.yml\n/output\n"})
    base = git(tmp_path, "rev-parse", "HEAD")
    gitlab, github = (
        ci("gitlab", "--runner", "big", "--no-test", "--json").json,
        ci("github", "--json").json,
    )
    assert gitlab[".rocstack"]["rules"][0]["when"] == "never"
    assert "nothing-has-changed" in narrowed().read_text()

    manifest = tmp_path / "my stack/components/7z.yaml"
    manifest.write_text(manifest.read_text().replace('"true"', '"false"'))
    path = narrowed()
    assert schema_errors("gitlab", path) == ""
    child = yaml.safe_load(path.read_text())
    assert child[".rocstack"]["tags"] == ["big"] and "rocstack-plan" not in child
    assert {key: (job["needs"], job["script"]) for key, job in jobs_of(child).items()} == {
        "build-7z": ([], gitlab["build-7z"]["script"]),
        job_id("c++"): (["build-7z"], gitlab[job_id("c++")]["script"]),
    }

    find = github["jobs"]["plan"]["steps"][-1]["run"]
    shell([find], BASE=base, GITHUB_OUTPUT=str(tmp_path / "output"))
    due = (tmp_path / "output").read_text().removeprefix("due=")
    wanted = {k: re.search(r"due, '(.*)'", job["if"])[1] for k, job in jobs_of(github).items()}
    assert {key for key, word in wanted.items() if word in due} == {"build-7z", job_id("c++")}

    write_files(tmp_path, {"my stack/graphs/demo.lock": ""})
    assert set(ci("github", "--changed-since", base, "--list").stdout.split()) == set(COMPONENTS)


def test_a_pull_request_cannot_write_to_a_shared_cache():
    workflow = github_workflow(pipeline_of({"aa": []}, shared_cache="https://cache.example"))
    (step,) = (s for s in workflow["jobs"]["build-aa"]["steps"] if "secrets." in json.dumps(s))
    assert "github.event_name != 'pull_request' &&" in step["env"]["ROCSTACK_CACHE_TOKEN"]
    (build,) = (line for line in step["run"].splitlines() if " build " in line)
    for since, pushes in (("", True), ("0abc", False)):
        said = subprocess.check_output(["sh", "-c", f"echo {build}"], env={"SINCE": since})
        assert (b"--push" in said) == pushes
    assert "pull_request" not in github_workflow(pipeline_of({"aa": []}, shared_cache="/mnt"))["on"]


def test_text_is_expanded_neither_by_github_nor_by_the_shell():
    text = "/mnt/it's ${{ github.sha }} $(false)"
    job = github_workflow(pipeline_of({"aa": []}, shared_cache=text))["jobs"]["build-aa"]
    assert not any("${{" in step.get("run", "") for step in job["steps"])
    assert text in commands_of(job)[0]


def test_gitlab_s_limit_on_needs_loses_no_edge(tmp_path):
    leaves = [f"leaf{n}" for n in range(2 * MOST_NEEDS + 20)]
    edges = {name: [] for name in leaves} | {"wide": leaves, "top": [*leaves, "wide"]}
    document = gitlab_pipeline(pipeline_of(edges))
    needs = {key: job["needs"] for key, job in jobs_of(document).items()}
    assert max(map(len, needs.values())) <= MOST_NEEDS
    assert closure(needs, ["build-wide"]).keys() >= set(map(job_id, leaves))
    assert needs["build-top"] == ["build-wide"]
    (tmp_path / "wide.yml").write_text(json.dumps(document))
    assert schema_errors("gitlab", tmp_path / "wide.yml") == ""


@pytest.mark.parametrize(("size", "handed_on"), [(10_000, True), (2 << 20, False)])
def test_a_gitlab_job_stays_within_the_limits_on_time_and_artifacts(ci, tmp_path, size, handed_on):
    document = ci("gitlab", "image", "--artifact-limit", "1M", "--json").json
    assert document[".rocstack-build"]["timeout"] == "180 minutes"
    write_files(tmp_path, {"rocstack-shared/a.blob": "x" * size, "rocstack-out/a.deb": ""})
    subprocess.run(
        document["build-image"]["after_script"][-1], shell=True, cwd=tmp_path, check=True
    )
    assert (tmp_path / "rocstack-shared").exists() == handed_on
    assert (tmp_path / "rocstack-out/a.deb").exists()


def test_what_cannot_work_is_refused(ci, tmp_path):
    assert "nothing to build" in ci("github", "kit", status=2).stderr
    done = ci("gitlab", "--shared-cache", "https://me:hunter2@cache.example", status=2)
    assert "hunter2" not in done.stdout + done.stderr
    for option in (
        "--install=git+https://hunter2@example.org/r",
        "--shared-cache=https://example.org/?key=hunter2",
    ):
        assert "would be committed" in ci("github", option, status=2).stderr
    write_graph(tmp_path / "my stack", {"aa": ["bb"], "bb": ["aa"]})
    assert "aa -> bb -> aa" in ci("gitlab", status=2).stderr


def test_jobs_install_the_rocstack_that_is_running_or_there_is_no_pipeline(tmp_path, monkeypatch):
    def installed(source, **origin):
        monkeypatch.setattr(requirement, "_RUNNING", source)
        monkeypatch.setattr(requirement, "_installed_from", lambda: origin)
        return requirement.requirement_for(tmp_path / "team")

    files = {"rocstack/__init__.py": "", "pyproject.toml": ""}
    commit(tmp_path / "team", {f"vendor/r/{name}": text for name, text in files.items()})
    assert installed(tmp_path / "team/vendor/r") == "./vendor/r"
    url = "https://example.org/r"
    vcs = {"vcs": "git", "commit_id": "0abc"}
    assert installed(tmp_path, url=url, vcs_info=vcs) == f"git+{url}@0abc"
    archive = {"hashes": {"sha256": "1f"}}
    assert installed(tmp_path, url=f"{url}.whl", archive_info=archive) == f"{url}.whl#sha256=1f"

    clone, head = tmp_path / "clone", commit(tmp_path / "clone", files)
    git(clone, "remote", "add", "origin", url)
    for source, origin in ((clone, {}), (tmp_path, {}), (tmp_path, {"url": "ssh://example.org/r"})):
        with pytest.raises(InputError, match="could not install rocstack") as refused:
            installed(source, **origin)
        assert "--install" in refused.value.hint
    git(clone, "update-ref", "refs/remotes/origin/main", head)
    assert installed(clone) == installed(tmp_path, url=clone.as_uri()) == f"git+{url}@{head}"


class Runner:
    """Runs a GitLab job's commands in a fresh clone, from where it has installed rocstack."""

    def __init__(self, project, folder, *options):
        self._project, self._folder = project, folder
        arguments = ("ci", "gitlab", *options, "--install", ".", "--json")
        self._document = project.run(*arguments).json
        commit(project.folder, {})

    def run(self, name, **variables):
        """Returns the status and the folder of artifacts."""
        job, template = self._document[name], self._document[".rocstack-build"]
        clone, cache = self._folder / "clone", self._folder / f"{job['cache']['key']}.tar"
        remove_tree(clone)
        git(self._project.folder, "clone", "-q", ".", str(clone))
        if cache.exists():
            shutil.copy(cache, clone / template["cache"]["paths"][0])
        for need in job["needs"]:
            shutil.copytree(self._folder / need, clone, dirs_exist_ok=True)
        before = template["before_script"]
        before = before[next(n for n, line in enumerate(before) if "pip" in line) + 1 :]
        warm = (path for path in self._project.cache.iterdir() if path.is_symlink())
        before += [f'ln -sfn {path.resolve()} "$WORK/cache/{path.name}"' for path in warm]
        status = self._shell([*before, *job["script"]], clone, variables)
        assert self._shell(job["after_script"], clone, variables) == 0
        shutil.move(clone / template["cache"]["paths"][0], cache)
        remove_tree(self._folder / name)
        for path in template["artifacts"]["paths"]:
            shutil.copytree(clone / path, self._folder / name / path)
        return status, self._folder / name / "rocstack-out"

    def _shell(self, lines, clone, variables):
        work = self._project.cache / "job"
        env = os.environ | {"WORK": str(work), "ROCSTACK_CACHE_DIR": str(work / "cache")}
        script = "\n".join(lines).replace(PROGRAM, f"{sys.executable} -m rocstack")
        return subprocess.run(["sh", "-ec", script], cwd=clone, env=env | variables).returncode


def cases_in(path):
    """What each test case of a JUnit file says."""
    return {
        case.get("classname"): " ".join(f"{part.tag} {part.text or ''}".strip() for part in case)
        for case in ElementTree.parse(path).iter("testcase")
    }


def test_the_jobs_leave_their_results_and_a_merge_request_checks_what_changed(project, tmp_path):
    install = "install -D README $DESTDIR/usr/share/{}"
    project.component("low", steps=[install.format("low")])
    # Its source is the whole checkout, which a job must keep its own files out of.
    steps = ["test -e /usr/share/low", "test $(ls | grep -c rocstack) = 0", install.format("top")]
    project.component(
        "top", needs=["low"], steps=steps, versions={"1.0": {"source": {"path": ".."}}}
    )
    write_files(project.folder, {"README": "first"})
    runner = Runner(project, tmp_path, "--verify")
    assert runner.run("build-low")[0] == 0
    status, results = runner.run("build-top")
    assert status == 0 and "top" in (results / "report.html").read_text()
    assert [path.name.partition("_")[0] for path in results.glob("packages/*.deb")] == [
        "rocstack-top"
    ]
    built = {"test.low": "system-out cached", "test.top": "system-out built"}
    assert cases_in(results / "junit/build.xml") == built
    assert cases_in(results / "junit/verify.xml")["test.top"].startswith("system-out")

    since = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": git(project.folder, "rev-parse", "HEAD")}
    git(project.folder, "rm", "-q", "README")
    commit(project.folder, {})
    status, results = runner.run("build-low", **since)
    assert status == 0
    assert cases_in(results / "junit/build.xml") == {"test.low": "system-out cached"}
    assert cases_in(results / "junit/verify.xml") == {"test.low": "skipped"}
    status, results = runner.run("build-top", **since)
    assert status == 1 and cases_in(results / "junit/build.xml")["test.top"].startswith("failure")
    assert (results / "report.html").exists() and any((results / "logs").iterdir())


def test_a_single_job_runs_the_tests_of_what_a_merge_request_changed(project, tmp_path):
    for name in ("aa", "bb"):
        steps = [f"install -D README $DESTDIR/usr/share/{name}"]
        project.component(name, steps=steps, test=[f"grep {name} README"])
    runner = Runner(project, tmp_path, "--single-job")
    since = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": git(project.folder, "rev-parse", "HEAD")}
    commit(project.folder, {"sources/bb/README": "fails its test"})
    status, results = runner.run("build", **since)
    ((name, verdict),) = cases_in(results / "junit/build.xml").items()
    assert (status, name) == (1, "test.bb") and verdict.startswith("failure")


def test_the_job_for_salsa_checks_the_checkout_on_its_release(ci, tmp_path):
    ci("salsa", "--gpu", "gfx1030", "-o", tmp_path / "salsa.yml")
    assert schema_errors("gitlab", tmp_path / "salsa.yml") == ""
    (job,) = yaml.safe_load((tmp_path / "salsa.yml").read_text()).values()

    def run(releases, **env):
        entries = (
            f"demo (1-1) {release}; urgency=medium\n\n  * a (b) c;\n\n" for release in releases
        )
        write_files(tmp_path, {"debian/changelog": "".join(entries)})
        script = "\n".join(job["script"]).replace(PROGRAM, "echo")
        env |= {"WORK": "work", "PATH": os.environ["PATH"]}
        argv = ["bash", "-eo", "pipefail", "-c", script]
        verb, *words = subprocess.check_output(argv, cwd=tmp_path, env=env, text=True).split()
        assert verb == "audit"
        return audit_command.make_context(verb, words).params

    given = run(["UNRELEASED", "bookworm-security", "unstable"])
    assert (given["names"], given["check"]) == ((".",), True)
    assert (given["container"], given["gpu"]) == ("debian-bookworm", "gfx1030")
    assert job["artifacts"]["reports"]["junit"].endswith(given["junit"].name)
    assert run(["UNRELEASED"])["container"] == run(["unstable"])["container"] == "debian-sid"
    assert run(["unstable"], RELEASE="trixie")["container"] == "debian-trixie"
