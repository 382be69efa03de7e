"""A notebook's links start at its own folder. On its page they must lead within reports/."""

import posixpath
import re
from collections.abc import Mapping
from html import unescape
from urllib.parse import quote, unquote, urlsplit


def relinked(html: str, notebook: str, page: str, places: Mapping[str, str]) -> str:
    """`places` gives, for a file or folder of the compendium, its place under reports/.

    A link to anything else becomes plain text, so that reports/ can be moved as a whole.
    """

    def rewritten(link: re.Match[str]) -> str:
        url = urlsplit(unescape(link["target"]))
        if url.scheme or url.netloc or not url.path:
            return link[0]
        path = posixpath.normpath(posixpath.join(posixpath.dirname(notebook), unquote(url.path)))
        for source, place in places.items():
            if path == source or path.startswith(f"{source}/"):
                target = quote(from_page(place + path.removeprefix(source), page))
                anchor = f"#{quote(url.fragment, safe='%')}" if url.fragment else ""
                return f'<a href="{target}{anchor}">{link["text"]}</a>'
        return link["text"]

    return re.sub(r'(?s)<a href="(?P<target>[^"]*)"[^>]*>(?P<text>.*?)</a>', rewritten, html)


def from_page(place: str, page: str) -> str:
    """The way from `page` to `place`, which are both under reports/."""
    return posixpath.relpath(f"/{place}", posixpath.dirname(f"/{page}"))
