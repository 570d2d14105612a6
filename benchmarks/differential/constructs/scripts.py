"""Generators. A slow project's first takes long enough for rocstack to record it for reuse."""

from textwrap import dedent

from benchmarks.differential.chain import Chain

# Each loop takes about 0.13 s. They count, since a look at the clock could keep them from reuse.
_SHELL_LOOP = 'i=0; while [ "$i" -lt 90000 ]; do i=$((i + 1)); done\n'
_PERL_LOOP = "my $i; $i += $_ for 1 .. 5_500_000;\n"
_C_LOOP = "for (volatile long i = 0; i < 200000000; i++) continue;"


def shell_generator(chain: Chain, name: str, body: str) -> None:
    chain.file(name, f"#!/bin/sh -e\n{_delay(chain, _SHELL_LOOP)}{dedent(body)}")


def perl_generator(chain: Chain, name: str, body: str) -> None:
    chain.file(name, f"#!/usr/bin/perl\n{_delay(chain, _PERL_LOOP)}{dedent(body)}")


def c_generator(chain: Chain, name: str, body: str) -> None:
    main = f"int main(void) {{ {_delay(chain, _C_LOOP)} {body} }}"
    chain.file(name, f"int printf(const char *, ...);\n{main}")


def _delay(chain: Chain, loop: str) -> str:
    is_due, chain.draft.delay_is_due = chain.draft.delay_is_due, False
    return loop if is_due else ""
