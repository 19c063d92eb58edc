import asyncio
import logging
import signal
from contextlib import ExitStack
from ipaddress import ip_address
from typing import TYPE_CHECKING

import click

from edgesv.cli.options import home_option, serving_options
from edgesv.cli.output import complain, warn
from edgesv.door.system.service import notify
from edgesv.errors import needs_extra
from edgesv.store.home import Home

if TYPE_CHECKING:
    from edgesv.door.mqtt.link import Link
    from edgesv.serve.service import Service

CHORES_EVERY_S = 1


async def _serve(service: "Service", host: str, port: int, link: "Link | None") -> None:
    stopping, told = asyncio.Event(), set[str]()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    server = await asyncio.start_server(service.converse, host, port)
    host, port = server.sockets[0].getsockname()[:2]
    complain(f"tcp://{host}:{port}", "listening")
    if not ip_address(host).is_loopback:
        warn("Wyoming has no authentication, so anyone who can reach this port can use it")
    notify("READY=1")
    while not stopping.is_set():
        notify("WATCHDOG=1")
        for complaint in link.complaints - told if link else ():
            warn(complaint)
            told.add(complaint)
        await asyncio.sleep(CHORES_EVERY_S)
    server.close()


@click.command("serve")
@serving_options(required=True)
@home_option
def command(uri: str, upstream: str, tag_speaker: bool, allow_strangers: bool, home: Home) -> None:
    """Stand in front of a Wyoming speech-to-text service, and pass on only what enrolled people say.

    A recording of them passes too, so nothing should be unlocked on its word.
    """
    with needs_extra("serve"):
        from edgesv.serve.service import Options, Service
        from edgesv.serve.upstream import Upstream
        from edgesv.serve.wire import address_of

    if not logging.getLogger("edgesv").isEnabledFor(logging.DEBUG):
        logging.getLogger("edgesv").addHandler(logging.StreamHandler())
    address, behind, link = address_of(uri), Upstream(*address_of(upstream)), None

    def heard(name: str) -> None:
        if link:
            link.publish_event("heard", event_type="heard", person=name, source="satellite")

    with ExitStack() as stack:
        if settings := home.config().mqtt:
            with needs_extra("serve"):
                from edgesv.door.mqtt.link import Link

            (link := Link(settings, home.path, "serve")).start()
            stack.callback(link.close)
        asyncio.run(_serve(Service(home, behind, Options(tag_speaker, allow_strangers), heard), *address, link))
