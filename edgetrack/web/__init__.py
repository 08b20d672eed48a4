"""The set-up page. Nothing imports this package unless the page is switched on."""

from edgetrack.web.page import SetupPage

__all__ = ["SetupPage"]
