"""A job that audits a Debian package's Build-Depends, for a pipeline on Salsa."""

import shlex
from collections.abc import Sequence

from rocstack.export.pipelines.gitlab import WORK
from rocstack.export.pipelines.jobs import RESULTS_FOLDER, VENV, Pipeline


def salsa_job(pipeline: Pipeline, options: Sequence[str]) -> dict[str, object]:
    """`options` are for the audit. The job fits any pipeline that has a test stage."""
    audit = shlex.join([f"{VENV}/bin/rocstack", "audit", ".", "--check", *options])
    outputs = '--patch "$WORK/out/control.patch" --junit "$WORK/out/audit.xml"'
    return {
        "rocstack-audit": {
            "stage": "test",
            "needs": [],
            "image": pipeline.image,
            **({"tags": list(pipeline.runners)} if pipeline.runners else {}),
            "interruptible": True,
            "timeout": f"{pipeline.minutes} minutes",
            "variables": {"WORK": WORK, "ROCSTACK_CACHE_DIR": f"{WORK}/cache"},
            "before_script": [*pipeline.setup(), *pipeline.installation()],
            # The checkout is the source, so nothing is put there before the end.
            "script": [f'rm -rf "$WORK/out" {RESULTS_FOLDER}', f"{audit} {outputs}"],
            "after_script": [
                'mkdir -p "$WORK/out"',
                '[ ! -d "$WORK/cache/logs" ] || cp -r "$WORK/cache/logs" "$WORK/out"',
                f'mv "$WORK/out" {RESULTS_FOLDER}',
            ],
            "artifacts": {
                "when": "always",
                "paths": [RESULTS_FOLDER],
                "reports": {"junit": f"{RESULTS_FOLDER}/audit.xml"},
                "expire_in": "7 days",
            },
        }
    }
