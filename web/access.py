"""Who may use the server, and under which names."""

import hashlib
import hmac
import ipaddress
from collections.abc import Iterable
from urllib.parse import urlsplit

from lipline.core.errors import InvalidInputError

SHORTEST_TOKEN = 16
COOKIE = "lipline_pass"


class Access:
    """Refuses to exist if it would open the archive to a network without a token."""

    def __init__(self, host: str = "127.0.0.1", token: str | None = None, names: Iterable[str] = ()) -> None:
        self._names = {_host_name(name) or name for name in names} | {host.lower()}
        if token is None and (exposed := sorted(name for name in self._names if not _is_loopback(name))):
            raise InvalidInputError(
                f"serving as {exposed[0]!r} shows faces and footage to the network, so it needs a token: "
                f"set LIPLINE_TOKEN to a secret of {SHORTEST_TOKEN} characters or more"
            )
        if token is not None and not (len(token) >= SHORTEST_TOKEN and _fits_a_header(token)):
            raise InvalidInputError(f"a token is {SHORTEST_TOKEN} or more ASCII characters, with no space")
        self.cookie = None if token is None else _digest(token)
        """What a browser holds in place of the token; None if no token is needed."""

    def knows_host(self, header: str) -> bool:
        """Tell whether a Host header is ours. A page that points its own name at this machine is not."""
        name = _host_name(header)
        if name is None:
            return False
        return _is_loopback(name) or name in self._names or bool(self.cookie and _address(name))

    def admits(self, *, token: str = "", cookie: str = "") -> bool:
        if self.cookie is None:
            return True
        return any(
            hmac.compare_digest(one.encode(), self.cookie.encode()) for one in (_digest(token), cookie)
        )


def _digest(token: str) -> str:
    return hashlib.sha256(b"lipline pass " + token.encode(errors="replace")).hexdigest()


def _fits_a_header(token: str) -> bool:
    return all("!" <= character <= "~" for character in token)


def _host_name(authority: str) -> str | None:
    try:
        parts = urlsplit(f"//{authority}")
    except ValueError:
        return None
    return parts.hostname if parts.netloc == authority and "@" not in authority else None


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"
