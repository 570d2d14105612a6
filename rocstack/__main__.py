"""The start of the program."""

import _signal  # type: ignore[import-not-found]  # `signal` takes milliseconds to load.
import gc


def main() -> None:
    # Imports make many objects and no garbage. Searching them, also at the exit, would take a
    # tenth of a run that has nothing to do.
    gc.set_threshold(100_000)
    # Loading takes most of a short run. A Ctrl-C waits until there is code to answer it.
    _signal.pthread_sigmask(_signal.SIG_BLOCK, (_signal.SIGINT, _signal.SIGTERM))
    from rocstack.cli import main

    main.main()


if __name__ == "__main__":
    main()
