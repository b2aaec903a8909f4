"""Joining a Ray cluster, or starting a private one."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

from facekit.runtime.cores import usable_cores


@contextmanager
def connected(address: str, cores: int | None) -> Iterator[None]:
    """`local` starts a cluster that listens on loopback alone, and contacts nothing."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":  # read when Ray is imported
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    with ExitStack() as stack:
        options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if address == "local":
            options |= {"num_cpus": cores or usable_cores(), "include_dashboard": False}
            # With the dashboard and the statistics off, all that this server does is to probe
            # the clouds' metadata addresses.
            stack.enter_context(mock.patch("ray._private.node.Node.start_api_server"))
        stack.callback(ray.shutdown)
        ray.init(address, **options)
        yield
