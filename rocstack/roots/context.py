"""What every part of making a container's roots works with."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

from rocstack.model.stack import Container
from rocstack.sandbox.protocol import Sandbox
from rocstack.sources.download import Downloader
from rocstack.store.cache import Cache
from rocstack.util.errors import MachineError
from rocstack.util.reporter import Reporter

if TYPE_CHECKING:
    from rocstack.store.shared import SharedCache


class Context(NamedTuple):
    """A container, and this machine's means of making its roots."""

    container: Container
    cache: Cache
    sandbox: Sandbox
    downloader: Downloader
    reporter: Reporter
    shared: "SharedCache | None"
    offline: bool

    def online(self, subject: str, activity: str) -> AbstractContextManager[None]:
        """A reported step that needs the network."""
        if self.offline:
            raise MachineError(
                f"{subject}: {activity} needs the network, and --offline is set",
                kind="network",
                hint="run 'rocstack fetch' while online",
            )
        return self.reporter.doing(subject, activity)
