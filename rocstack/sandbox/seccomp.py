"""A seccomp filter under which changing an owner or an identity succeeds and does nothing.

With it dpkg works in a user namespace that maps a single id, so nobody needs subordinate ids
and every file in the cache belongs to the user.
"""

import platform
import struct

from rocstack.util.errors import MachineError

# The audit architecture, then the chown, set*id and setgroups system calls.
_FAKED = {
    "x86_64": (0xC000003E, (92, 93, 94, 260, 105, 106, 113, 114, 116, 117, 119)),
    "aarch64": (0xC00000B7, (54, 55, 143, 144, 145, 146, 147, 149, 159)),
    "riscv64": (0xC00000F3, (54, 55, 143, 144, 145, 146, 147, 149, 159)),
    "ppc64le": (0xC0000015, (16, 95, 181, 289, 23, 46, 70, 71, 81, 164, 169)),
}
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_NUMBER_OFFSET, _ARCHITECTURE_OFFSET = 0, 4
_ALLOW, _SUCCEED = 0x7FFF0000, 0x00050000


def ownership_filter() -> bytes:
    if platform.machine() not in _FAKED:
        raise MachineError(
            f"the namespace sandbox does not run on {platform.machine()}",
            kind="sandbox",
            hint="use --backend docker",
        )
    architecture, calls = _FAKED[platform.machine()]
    program = [
        (_LOAD, 0, 0, _ARCHITECTURE_OFFSET),
        (_JUMP_IF_EQUAL, 0, len(calls) + 1, architecture),
        (_LOAD, 0, 0, _NUMBER_OFFSET),
        *((_JUMP_IF_EQUAL, len(calls) - index, 0, call) for index, call in enumerate(calls)),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _SUCCEED),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
