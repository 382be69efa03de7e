"""Two wires behind one interface. `connect` takes the URL that a worker prints."""

from helpers.transport._rules import Client, Credentials, WireError, connect

__all__ = ["Client", "Credentials", "WireError", "connect"]
