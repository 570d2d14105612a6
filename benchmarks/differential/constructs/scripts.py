"""Generators. rocstack replays them where a project declares them pure."""

from textwrap import dedent

from benchmarks.differential.chain import Chain


def shell_generator(chain: Chain, name: str, body: str) -> None:
    chain.file(name, f"#!/bin/sh -e\n{dedent(body)}")


def perl_generator(chain: Chain, name: str, body: str) -> None:
    chain.file(name, f"#!/usr/bin/perl\n{dedent(body)}")


def c_generator(chain: Chain, name: str, body: str) -> None:
    chain.file(name, f"int printf(const char *, ...);\nint main(void) {{ {body} }}")
