"""Keeping passwords and keys out of whatever is printed or stored."""

import re
from collections.abc import Iterable

HIDDEN = "***"
_ADDRESS = re.compile(
    r"(?P<scheme>\w+://)([^/?#]*@)?(?P<place>(\[[^]]*\]|[^:/?#@]*)(:\d+)?(/[^?#]*)?)"
    r"(\?(?P<query>[^#]*))?(#.*)?"
)
_SHORTEST = 4  # a shorter text is no secret, and would be found within any message


def public(url: str) -> str:
    """Without its user and password, and with no value in its query but a certificate's name.

    It takes any text, since an address with a slip in it is still shown in the error.
    """
    if not (parts := _ADDRESS.fullmatch(url)):
        scheme = "".join(re.findall(r"^\w+://", url))
        return scheme + HIDDEN if set(url) & set("@?#") else url
    pairs = [pair.partition("=") for pair in (parts["query"] or "").split("&") if pair]
    query = "&".join(
        f"{key}={value if key == 'name' else HIDDEN}" if value.strip("=") else HIDDEN
        for key, _, value in pairs
    )
    return parts["scheme"] + parts["place"] + (f"?{query}" if query else "")


def scrubbed(text: str, secrets: Iterable[str]) -> str:
    """For what a server says, since some quote the key that they refuse."""
    words = {word for secret in secrets for word in [secret, *secret.split()[-1:]]}
    for word in sorted(words, key=len, reverse=True):
        if len(word) >= _SHORTEST:
            text = text.replace(word, HIDDEN)
    return text
