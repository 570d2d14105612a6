"""A job that audits a Debian package's Build-Depends, for a pipeline on Salsa."""

import shlex

from rocstack.export.pipelines.gitlab import WORK
from rocstack.export.pipelines.jobs import RESULTS_FOLDER, VENV, Pipeline

# RELEASE is the variable of Salsa's own pipeline. Without it, the last upload's release counts.
_FIND_RELEASE = [
    """RELEASE=${RELEASE:-$(awk -F '[ ;]+' '/^[a-z0-9].* [(].*;/ && $3 != "UNRELEASED" """
    """{ print $3; exit }' debian/changelog)}""",
    'RELEASE=$(echo "${RELEASE:-sid}" | sed -E \'s/^unstable$/sid/; '
    "s/-(security|proposed-updates|updates)$//')",
]
# Some teams keep only debian/ in git. The audit then takes the tarballs from the folder above.
_FETCH_TARBALL = (
    'if [ "$(ls)" = debian ]; then DEBIAN_FRONTEND=noninteractive apt-get install -y '
    "--no-install-recommends devscripts dpkg-dev libwww-perl pristine-tar && "
    "git fetch origin '+refs/heads/*:refs/remotes/origin/*' && origtargz --download-only; fi"
)


def salsa_job(pipeline: Pipeline) -> dict[str, object]:
    """The job fits any pipeline that has a test stage."""
    audit = shlex.join([f"{VENV}/bin/rocstack", "audit", ".", "--check", *pipeline.trailing])
    preparing = [f'rm -rf "$WORK/out" {RESULTS_FOLDER}', _FETCH_TARBALL]
    if "--container" not in pipeline.trailing:
        preparing += _FIND_RELEASE
        audit += ' --container "debian-$RELEASE"'
    outputs = '--patch "$WORK/out/control.patch" --junit "$WORK/out/audit.xml"'
    return {
        "rocstack-audit": {
            "stage": "test",
            "needs": [],
            "image": pipeline.image,
            **({"tags": list(pipeline.runners)} if pipeline.runners else {}),
            "interruptible": True,
            "timeout": f"{pipeline.minutes} minutes",
            "variables": {"WORK": WORK, "ROCSTACK_CACHE_DIR": f"{WORK}/cache", "GIT_DEPTH": "0"},
            "before_script": [*pipeline.setup(), *pipeline.installation()],
            # The checkout is the source, so nothing is put there before the end.
            "script": [*preparing, f"{audit} {outputs}"],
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
