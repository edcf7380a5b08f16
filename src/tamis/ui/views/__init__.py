"""The pages, for people."""

from tamis.ui.views import browse, downloads, login, reference, runs, teach

ROUTERS = tuple(each.router for each in (browse, runs, teach, downloads, reference, login))
