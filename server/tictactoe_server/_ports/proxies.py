"""`--trusted-proxy`: whose word to take for who is calling."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

FORWARDED_KEY = "x-forwarded-for"


@dataclass(frozen=True)
class Proxies:
    networks: Sequence[IPv4Network | IPv6Network] = ()

    def forwarded_host(self, peer: str, headers: Iterable[str]) -> str | None:
        """The caller that a trusted `peer` names, if it does.

        Each proxy adds the address that it saw, so the last that is no proxy's is the caller's.
        Those before it are only the caller's own word.
        """
        caller = None
        if self.networks:
            with suppress(ValueError):  # a proxy may write `unknown`
                hop = _address(peer)
                for text in reversed(",".join(headers).split(",")):
                    if not any(hop in network for network in self.networks):
                        break
                    caller = hop = _address(text)
        return str(caller) if caller else None


def _address(text: str) -> IPv4Address | IPv6Address:
    """Without any port, brackets or zone. On a dual-stack port, IPv4 comes wrapped in IPv6."""
    text = text.strip()
    if text.startswith("[") or text.count(":") == 1:
        text = text[1:].partition("]")[0] if text[0] == "[" else text.partition(":")[0]
    address = ip_address(text.partition("%")[0])
    return getattr(address, "ipv4_mapped", None) or address
