"""Where a request comes from, for counting wrong passwords."""

import socket
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest


def address_of(request: HttpRequest) -> str | None:
    """A proxy adds its client to the end of X-Forwarded-For. Whatever stands before that, the client wrote."""
    peer = request.META.get("REMOTE_ADDR")
    trusted = [network for proxy in settings.TRUSTED_PROXIES for network in _networks(proxy)]
    try:
        if any(ip_address(peer or "") in network for network in trusted):
            forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2]
            return str(ip_address(forwarded.strip()))
    except ValueError:
        pass
    return peer


def _networks(proxy: str) -> list[IPv4Network | IPv6Network]:
    """A name is looked up each time, because a container's address changes when it restarts."""
    try:
        return [ip_network(proxy, strict=False)]
    except ValueError:
        pass
    try:
        return [ip_network(address) for *_, (address, *_) in socket.getaddrinfo(proxy, None)]
    except (OSError, UnicodeError):
        return []
