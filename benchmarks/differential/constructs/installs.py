"""Installs: the ways in which `value` shows in `$out` without a compiler."""

from benchmarks.differential.chain import Chain, Stage
from benchmarks.differential.constructs.scripts import shell_generator

INSTALLS = Stage()

_IF_ODD = "if [ $(($(cat value) % 2)) = 1 ]; then {}; fi"


@INSTALLS
def text_file(chain: Chain) -> None:
    chain.run('cp value "$out/value.txt"')


@INSTALLS
def file_name(chain: Chain) -> None:
    chain.run('touch "$out/name-$(cat value)"')


@INSTALLS
def optional_file(chain: Chain) -> None:
    chain.run(_IF_ODD.format(chain.random.choice(('touch "$out/odd"', 'mkdir "$out/odd"'))))


@INSTALLS
def file_mode(chain: Chain) -> None:
    mode = chain.random.choice(("755", "600", "444", "4755"))
    chain.run('echo text > "$out/file"; ' + _IF_ODD.format(f'chmod {mode} "$out/file"'))


@INSTALLS
def folder_mode(chain: Chain) -> None:
    mode = chain.random.choice(("700", "775", "1777", "555"))
    chain.run('mkdir "$out/folder"; ' + _IF_ODD.format(f'chmod {mode} "$out/folder"'))


@INSTALLS
def symbolic_link(chain: Chain) -> None:
    chain.run('ln -s "target-$(cat value)" "$out/link"')


@INSTALLS
def hard_link(chain: Chain) -> None:
    chain.run('cp value "$out/one"; ln "$out/one" "$out/other"')


@INSTALLS
def hard_link_or_copy(chain: Chain) -> None:
    chain.run('echo text > "$out/one"; cp "$out/one" "$out/other"')
    chain.run(_IF_ODD.format('ln -f "$out/one" "$out/other"'))


@INSTALLS
def reproducible_archive(chain: Chain) -> None:
    chain.run('tar --mtime=@0 -cf - value | gzip -n > "$out/value.tar.gz"')


@INSTALLS
def generator_that_installs(chain: Chain) -> None:
    body = """
        mkdir -m 750 "$1/made"; cp value "$1/made/part"; mv "$1/made/part" "$1/made/value"
        chmod 640 "$1/made/value"; ln -s value "$1/made/link"
    """
    shell_generator(chain, "install.sh", body)
    chain.run('"$src/install.sh" "$out"')


@INSTALLS
def generator_under_a_umask(chain: Chain) -> None:
    shell_generator(chain, "install.sh", "echo text > made")
    chain.run(f"""rm -f made; ({_IF_ODD.format("umask 077")}; "$src/install.sh")""")
    chain.run('cp -p made "$out"')
