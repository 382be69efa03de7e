"""Two wires behind one interface. `connect` takes the URL that a worker prints."""

from helpers.errors import WireError
from helpers.transport._connect import connect
from helpers.transport.credentials import Credentials
from helpers.transport.interface import Client

__all__ = ["Client", "Credentials", "WireError", "connect"]
