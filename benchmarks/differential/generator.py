"""From a seed to a project: which constructs it gets, and how its steps run them."""

from dataclasses import replace
from random import Random

from benchmarks.differential.audits import MARKS
from benchmarks.differential.chain import Chain, Draft
from benchmarks.differential.constructs.compiles import COMPILES, hip_kernel
from benchmarks.differential.constructs.installs import INSTALLS
from benchmarks.differential.constructs.links import LINKS, main_program
from benchmarks.differential.constructs.noise import VARYING, flaky_step, race_between_two_outputs
from benchmarks.differential.constructs.origins import ORIGINS, cmake_probe
from benchmarks.differential.constructs.relays import RELAYS
from benchmarks.differential.packages import HELPER_PROGRAMS, HELPER_TOOL, LIBRARIES, TOOLS, ZLIB
from benchmarks.differential.project import Edit, Project

CONSTRUCTS = (
    *(*ORIGINS, *RELAYS, *COMPILES, *LINKS, *INSTALLS, *VARYING),
    *(cmake_probe, hip_kernel, main_program, race_between_two_outputs, flaky_step),
)
# CMake, HIP and audits cost several times as much as the rest, so they come at fixed intervals.
_CMAKE_EVERY, _HIP_EVERY, _AUDIT_EVERY = 40, 50, 20
_FLAGS = ("-O0", "-O1", "-O2", "-O1 -g", "-O1 -g3", "-O1 -frecord-gcc-switches")


def generate(seed: int) -> Project:
    random = Random(seed)
    with_cmake, with_hip = seed % _CMAKE_EVERY == 10, seed % _HIP_EVERY == 25
    tools, libraries = random.sample(TOOLS, 2), random.sample(LIBRARIES, 2)
    if with_cmake or with_hip:
        tools, libraries = list(TOOLS[:2]), [ZLIB]
    is_audit = seed % _AUDIT_EVERY == 17
    is_dear = with_cmake or with_hip or is_audit
    has_helper = not is_dear and random.random() < 0.15
    tools = [HELPER_TOOL, tools[1]] if has_helper else tools
    # Packaging passes over lib/debug, which spares 0.4 s of dpkg-shlibdeps in each build.
    installed = "usr/lib/demo" if random.random() < 0.1 else "usr/lib/debug/demo"
    draft = Draft(random, tools, libraries, installed=installed)
    count = 1 if is_dear else random.choices((1, 2), (4, 6))[0]
    chains = [Chain(draft, f"part{n + 1}") for n in range(count)]
    if is_audit:
        _compose_for_audit(chains[0])
    else:
        compiled = random.random() < 0.75
        _compose(chains[0], compiled=compiled, with_cmake=with_cmake, with_hip=with_hip)
    for chain in chains[1:]:
        _compose(chain, compiled=random.random() < 0.05)
    if random.random() < 0.07 and not is_audit:
        random.choice(chains).add(flaky_step)
    for chain in chains:
        chain.file("build.sh", "\n".join(chain.lines))
    draft.files["README"] = "No step reads this.\n"
    steps, flags = _steps(draft, chains), f"{random.choice(_FLAGS)} -DLEVEL=1"
    offered = [package.package for package in (*draft.tools, *draft.libraries)]
    project = Project(
        entries=_entries(draft, offered),
        steps=steps,
        files=draft.files,
        env={"CFLAGS": flags},
        normalisers=tuple(draft.normalisers),
        constructs=tuple(draft.constructs),
        coupled=frozenset(draft.coupled),
        hidden=frozenset(draft.hidden),
        pure=random.random() < 0.8,
        newer=frozenset(draft.newer),
        helper=HELPER_PROGRAMS[0] if has_helper else None,
        shares=not is_dear and random.random() < 0.2,
    )
    if is_audit:
        marks = {entry: random.choice(MARKS) for entry in sorted(project.entries)}
        return replace(project, marks=marks)
    edits = _edits(draft, flags, offered)
    if has_helper:
        edits += (Edit("needed component", helper=HELPER_PROGRAMS[1]),)
    return replace(project, edits=edits)


def _compose_for_audit(chain: Chain) -> None:
    chain.run(f'src=$PWD/{chain.name} out=$DESTDIR/{chain.installed}; mkdir -p "$out"')
    chain.run("mkdir /tmp/work; cd /tmp/work")
    chain.add(chain.random.choice(ORIGINS))
    chain.add(chain.random.choice(INSTALLS))


def _compose(
    chain: Chain, *, compiled: bool, with_cmake: bool = False, with_hip: bool = False
) -> None:
    random = chain.random
    work = random.choice(("$src", f"/build/work/{chain.name}", f"/tmp/{chain.name}"))
    chain.run(f"""
        src=$PWD/{chain.name} out=$DESTDIR/{chain.installed}
        mkdir -p "{work}" "$out"; cd "{work}"
    """)
    chain.add(cmake_probe if with_cmake else random.choice(ORIGINS))
    looped = random.random() < 0.15 and not with_hip
    if looped:
        # The same commands run again, on inputs of the same name, size and time.
        chain.draft.constructs.append("loop")
        chain.run("""
            first=$(cat value) top=$out
            for round in 0 1; do
            out=$top/$round; mkdir "$out"; echo $((first + round)) > value; touch -d @1 value
        """)
    if random.random() < 0.5:
        chain.add(random.choice(RELAYS))
    if with_hip:
        chain.add(hip_kernel)
    elif compiled:
        for construct in (random.choice(COMPILES), main_program, random.choice(LINKS)):
            chain.add(construct)
    else:
        ends = (random.choice(INSTALLS), random.choice(VARYING), race_between_two_outputs)
        chain.add(*random.choices(ends, (12, 7, 1)))
    if looped:
        chain.run("done")


def _steps(draft: Draft, chains: list[Chain]) -> tuple[str, ...]:
    names = [chain.name for chain in chains]
    draft.random.shuffle(names)
    scripts = tuple(f"sh -e {name}/build.sh" for name in names)
    if draft.random.random() < 0.35:
        draft.constructs.append("parallel_make")
        targets = " ".join(names)
        rules = f"all: {targets}\n.PHONY: {targets}\n{targets}: ; sh -e $@/build.sh\n"
        draft.files["Makefile"] = rules
        return ("make -j3",)
    return scripts if draft.random.random() < 0.25 else ("; ".join(scripts),)


def _entries(draft: Draft, offered: list[str]) -> frozenset[str]:
    """Now and then an optional package is left out, and one that nothing uses is listed."""
    chances = {name: 0.9 if name in draft.optional else 0.3 for name in offered}
    chosen = {name for name, chance in chances.items() if draft.random.random() < chance}
    return frozenset(draft.required | chosen)


def _edits(draft: Draft, flags: str, offered: list[str]) -> tuple[Edit, ...]:
    """One edit that a construct offers, and one that any project can take."""
    random = draft.random
    general = (
        Edit("unread file", {"README": "Still no step reads this.\n"}),
        Edit("unread macro", env={"CFLAGS": f"{flags} -DUNREAD"}),
        Edit("macro", env={"CFLAGS": flags.replace("LEVEL=1", "LEVEL=2")}),
        Edit("flag", env={"CFLAGS": f"{flags} {random.choice(('-Os', '-g', '-fno-ident'))}"}),
        *(Edit("list", entry=name) for name in sorted(draft.optional) or offered),
        Edit("list", entry=random.choice(offered)),
    )
    # Every program offers three edits of main.c, which would crowd out the rare ones.
    weights = [1 if any(n.endswith("main.c") for n in edit.files) else 6 for edit in draft.edits]
    edits = [*(random.choices(draft.edits, weights) if draft.edits else ()), random.choice(general)]
    random.shuffle(edits)
    return tuple(replace(edit, later=bool(edit.files) and random.random() < 0.5) for edit in edits)
