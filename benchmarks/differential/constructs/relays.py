"""Relays: generators that learn the number in one way each, and write it to `next`."""

from benchmarks.differential.chain import Chain, Stage
from benchmarks.differential.constructs.scripts import c_generator, perl_generator, shell_generator

RELAYS = Stage()


def _relay(chain: Chain, before: str, body: str, call: str = "{}") -> None:
    """`value` is out of sight meanwhile, so that the generator has one way to learn it."""
    shell_generator(chain, "relay.sh", body)
    chain.run(f"""
        n=$(cat value); rm -f value next
        {before}
        {call.format('"$src/relay.sh"')}
        cat next > value
    """)


@RELAYS
def reads_a_file(chain: Chain) -> None:
    _relay(chain, "echo $n > input; touch -d @1 input", "read n < input; echo $n > next")


@RELAYS
def reads_a_file_in_tmp(chain: Chain) -> None:
    path = f"/tmp/input-{chain.name}"
    _relay(chain, f"echo $n > {path}", f"cat {path} > next")


@RELAYS
def reads_standard_input(chain: Chain) -> None:
    call = chain.random.choice(("{} < input", "cat input | {}"))
    _relay(chain, "echo $n > input", "read n; echo $n > next", call)


@RELAYS
def reads_an_inherited_descriptor(chain: Chain) -> None:
    _relay(chain, "echo $n > input", "read n <&5; echo $n > next", "{} 5< input")


@RELAYS
def reads_a_variable(chain: Chain) -> None:
    _relay(chain, ":", "echo $NUMBER > next", "NUMBER=$n {}")


@RELAYS
def writes_to_standard_output(chain: Chain) -> None:
    call = chain.random.choice(("{} > next", "{} | cat > next", "{} 2>&1 | tee next"))
    _relay(chain, "echo $n > input", "cat input", call)


@RELAYS
def lists_a_folder(chain: Chain) -> None:
    body = "for path in names/*; do echo ${path#names/}; done > next"
    _relay(chain, "rm -rf names; mkdir names; touch names/$n", body)


@RELAYS
def probes_for_files(chain: Chain) -> None:
    body = "n=100; until [ -e marks/$n ]; do n=$((n + 1)); done; echo $n > next"
    _relay(chain, "mkdir -p marks; touch marks/$n marks/999", body, "{}; rm marks/$n")


@RELAYS
def reads_the_target_of_a_link(chain: Chain) -> None:
    _relay(chain, "ln -sfn $n pointer", "readlink pointer > next")


@RELAYS
def follows_a_link_that_moves(chain: Chain) -> None:
    before = "for k in 0 1; do mkdir -p side$k; echo 50$k > side$k/input; done"
    _relay(chain, f"{before}; ln -sfn side$((n % 2)) side", "cat side/input > next")


@RELAYS
def reads_a_hard_link(chain: Chain) -> None:
    _relay(chain, "touch input; ln -f input twin; echo $n > input", "cat twin > next")


@RELAYS
def writes_through_a_link(chain: Chain) -> None:
    link = chain.random.choice(("ln -f", "ln -sf"))
    _relay(chain, f"echo $n > input; : > next; {link} next twin", "cat input > twin")


@RELAYS
def reads_a_size(chain: Chain) -> None:
    _relay(chain, "truncate -s $n input", "stat -c %s input > next")


@RELAYS
def reads_a_mode(chain: Chain) -> None:
    before = "touch input; chmod $((n % 2 ? 755 : 644)) input"
    _relay(chain, before, "if [ -x input ]; then echo 501; else echo 500; fi > next")


@RELAYS
def compares_times(chain: Chain) -> None:
    before = "touch -d @1001 old; touch -d @$((1000 + n % 2 * 2)) new"
    _relay(chain, before, "if [ new -nt old ]; then echo 501; else echo 500; fi > next")


@RELAYS
def leaves_times_for_make(chain: Chain) -> None:
    chain.file("renew.mk", "next: later; cp later next")
    body = "echo 0 > next; sleep 0.02; cat input > later"
    _relay(chain, "rm -f later; echo $n > input", body, '{}; make -f "$src/renew.mk"')


@RELAYS
def appends(chain: Chain) -> None:
    _relay(chain, "echo $n > log", "echo end >> log", "{}; head -n 1 log > next")


@RELAYS
def renames_and_removes(chain: Chain) -> None:
    before = "mkdir -p old; echo $n > old/input; rm -rf new; touch spent"
    _relay(chain, before, "mv old new; rm spent", "{}; test ! -e spent; cat new/input > next")


@RELAYS
def answers_with_its_status(chain: Chain) -> None:
    call = "if {}; then echo 500; else echo 501; fi > next"
    _relay(chain, "echo $n > input", "read n < input; exit $((n % 2))", call)


@RELAYS
def edits_in_place(chain: Chain) -> None:
    body = 'open my $f, "+<", "value"; my $n = <$f>; seek $f, 0, 0; print $f $n + 2, "\\n";'
    perl_generator(chain, "relay.pl", body)
    edited = chain.draft.files[f"{chain.name}/relay.pl"].replace("$n + 2", "$n + 4")
    chain.offer_edit("generator", "relay.pl", edited)
    chain.run('"$src/relay.pl"')


@RELAYS
def lists_its_sources(chain: Chain) -> None:
    body = 'set -- "$1"/plugins/*; read n < value; echo $((n + 2 * $#)) > value'
    shell_generator(chain, "relay.sh", body)
    chain.file("plugins/a", "a")
    chain.file("plugins/b", "b")
    chain.offer_edit("new file", "plugins/c", "c")
    chain.offer_edit("deleted file", "plugins/b", None)
    chain.run('"$src/relay.sh" "$src"')


@RELAYS
def generator_that_was_just_compiled(chain: Chain) -> None:
    c_generator(chain, "relay.c", r'printf("%d\n", NUMBER);')
    chain.run('cc -DNUMBER=$(cat value) "$src/relay.c" -o relay; ./relay > value')
