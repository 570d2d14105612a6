"""`export dockerfile`: the context builds in a real engine, and gives what rocstack gives."""

import io
import tarfile

import pytest
from support.cli import rocstack, write_files

from rocstack.sandbox.docker_engine import image_of

ODD = "$HOME \"quoted\" 'too' \\"
PATCH = "--- a/note\n+++ b/note\n@@ -1 +1 @@\n-old\n+patched\n"


@pytest.fixture
def backend(engine):
    return "docker"


@pytest.fixture
def two_components(project):
    project.component(
        "low",
        {"low.c": 'char *low(void) { return "low"; }\n'},
        steps=["mkdir -p $DESTDIR/usr/lib", "cc -shared -fPIC low.c -o $DESTDIR/usr/lib/liblow.so"],
    )
    write_files(project.folder, {"components/top/note.patch": PATCH})
    project.component(
        "top",
        {
            "note": "old\n",
            "top.c": "#include <stdio.h>\nchar *low(void);\nint main(void) { puts(low()); }\n",
        },
        needs=["low"],
        build_depends=["helper (>= 2)", "mended"],
        patches=["top/note.patch"],
        env={"ODD": ODD, "LINES": "one\nFROM two"},
        steps=[
            "cc top.c -llow -o top",
            "cat note /usr/share/helper - > $DESTDIR/out <<END\n$(./top)\n$ODD\n$LINES\nEND",
        ],
    )
    return project


def test_an_exported_docker_context_builds(two_components, engine, root, archive, tmp_path):
    project = two_components
    archive.add("trixie", "main", "helper", "1")
    archive.add("extra", "main", "helper", "2", {"usr/share/helper": "helper\n"})
    archive.add("trixie-security", "main", "mended")
    archive.publish(not_automatic=["extra"])
    container = f"""
        schema: 1
        distribution: debian
        suite: trixie
        keyring: {archive.key}
        repositories: [{{suite: extra, key: {archive.key}, priority: 600}}]
    """
    write_files(project.folder, {"containers/own.yaml": container})
    project.run("export", "dockerfile", "top", "--container", "own", "-o", tmp_path / "context")
    arguments = {"BASE": image_of(root.layers[0]), "MIRROR": archive.url}
    options = {"network_mode": "host", "forcerm": True, "rm": True, "decode": True}
    events = list(engine.build(str(tmp_path / "context"), buildargs=arguments, **options))
    images = [event["aux"]["ID"] for event in events if "aux" in event]
    try:
        assert not any("error" in event for event in events), events[-12:]
        made = engine.create_container(images[-1])
        chunks, _ = engine.get_archive(made, "/build/destdir/out")
        with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as tar:
            out = tar.extractfile("out").read().decode()
        engine.remove_container(made)
    finally:
        for image in reversed(images):
            if image in engine.images(quiet=True, all=True):
                engine.remove_image(image)
    assert out == f"patched\nhelper\nlow\n{ODD}\none\nFROM two\n"


def test_names_follow_the_container(project):
    project.component("only", build_depends=["pkgconf"], build_conflicts=["bc"], steps=["true"])
    text = project.run("export", "dockerfile", "only", "--container", "ubuntu-22.04").stdout
    assert "ARG BASE=ubuntu:22.04\n" in text
    assert "    pkg-config 'Conflicts: bc'\n" in text


def test_a_folder_in_use_is_left_alone(two_components, tmp_path):
    folder = write_files(tmp_path / "mine", {"Dockerfile": "mine"})
    two_components.run("export", "dockerfile", "low", "--output", folder, status=2)
    assert [path.read_text() for path in folder.iterdir()] == ["mine"]


def test_a_provided_component_has_no_build():
    assert "--build" in rocstack("export", "dockerfile", "llvm-amdgpu", status=2).stderr
