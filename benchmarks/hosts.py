"""The hosts of a cluster on one machine: all on loopback, or each in a network namespace."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import click

NAMES = ("master", "driver", "worker_1", "worker_2")


@dataclass(frozen=True)
class Host:
    address: str = "127.0.0.1"
    namespace: str | None = None
    #: The namespace that has the switch, and this host's port on it.
    port: tuple[str, str] | None = None

    def command(self, *words: object) -> list[str]:
        inside = ["ip", "netns", "exec", self.namespace] if self.namespace else []
        return [*inside, *map(str, words)]

    def cut_off(self) -> None:
        """Its packets vanish, and nobody is told. It goes on running, and still has the storage."""
        _ip("-n {} link set dev {} nomaster".format(*self.port))


@contextmanager
def in_namespaces() -> Iterator[dict[str, Host]]:
    """They share a switch, and have no way to this machine's own network. It needs root."""
    with ExitStack() as made:

        def namespace(name: str) -> str:
            _ip(f"netns add {(full := f'fraudhouse-{os.getpid()}-{name}')}")
            made.callback(_ip, f"netns delete {full}")
            return full

        switch, hosts = namespace("switch"), {}
        _ip(f"-n {switch} link add name switch up type bridge")
        for number, name in enumerate(NAMES, 1):
            own, address = namespace(name), f"192.0.2.{number}"
            _ip(f"-n {switch} link add name {name} type veth peer name eth0 netns {own}")
            _ip(f"-n {switch} link set dev {name} master switch up")
            _ip(f"-n {own} address add {address}/24 dev eth0")
            for device in ("lo", "eth0"):
                _ip(f"-n {own} link set dev {device} up")
            hosts[name] = Host(address, own, (switch, name))
        yield hosts


def _ip(words: str) -> None:
    done = subprocess.run(["ip", *words.split()], capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(f"`ip {words}` failed: {done.stderr.strip()}")
