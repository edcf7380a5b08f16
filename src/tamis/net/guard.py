"""Keeps a crawl out of private networks: a link must not steer it at the user's own machines."""

import ipaddress

from tamis.net.urls import host_of, is_literal

_PUBLIC_V6 = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_global(address: str) -> bool:
    """Whether an IP address is on the public internet, looking through IPv6 wrappings of IPv4."""
    ip = ipaddress.ip_address(address.strip("[]").partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        if ip in _NAT64 or int(ip) < 2**32:
            ip = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
        else:
            ip = ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast and (ip.version == 4 or ip in _PUBLIC_V6)


def is_plainly_private(url: str) -> bool:
    """Whether an address can be refused without looking it up, as it must be behind a proxy."""
    host = host_of(url).rstrip(".")
    return not is_global(host) if is_literal(host) else f".{host}".endswith(".localhost")
