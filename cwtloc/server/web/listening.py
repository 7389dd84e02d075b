"""The server's socket, and the address by which others reach it."""

import ipaddress
import socket

import psutil

from cwtloc.errors import UserError


def listen(host: str, port: int) -> socket.socket:
    try:
        family, both = socket.AF_INET6 if ":" in host else socket.AF_INET, host == "::" and socket.has_dualstack_ipv6()
        return socket.create_server((host, port), family=family, dualstack_ipv6=both)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}, port {port} ({error.strerror}): try another --host or --port."
        ) from error


def is_local_only(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def origin(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = _network_address() if ":" not in host or socket.has_dualstack_ipv6() else socket.gethostname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def _network_address() -> str:
    """This computer's address on its network, or failing that its name."""
    for addresses in psutil.net_if_addrs().values():
        for entry in addresses:
            if entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254.")):
                return entry.address
    return socket.gethostname()
