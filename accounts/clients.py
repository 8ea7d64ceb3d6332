"""Where a request comes from, for counting wrong passwords."""

import socket
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest


def address_of(request: HttpRequest) -> str | None:
    """A proxy adds its client to the end of X-Forwarded-For. The client wrote anything before."""
    peer = request.META.get("REMOTE_ADDR")
    trusted = []
    for proxy in settings.TRUSTED_PROXIES:
        trusted += _networks(proxy)
    with suppress(ValueError):
        if any(ip_address(peer or "") in network for network in trusted):
            forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2]
            return str(ip_address(forwarded.strip()))
    return peer


def _networks(proxy: str) -> list[IPv4Network | IPv6Network]:
    """A name is looked up each time, because a container's address changes when it restarts."""
    with suppress(ValueError):
        return [ip_network(proxy, strict=False)]
    try:
        found = socket.getaddrinfo(proxy, None)
    except (OSError, UnicodeError):
        return []
    return [ip_network(socket_address[0]) for *_, socket_address in found]
