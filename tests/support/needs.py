"""What a test needs of the machine. Under CI a lack is a failure, never a skip."""

import os
import shutil

import pytest


def require(available, what):
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {what}")


def require_program(name):
    require(shutil.which(name), f"the program {name}")
