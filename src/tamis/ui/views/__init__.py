"""The pages, for people."""

from tamis.ui.views import browse, downloads, labels, login, reference, runs, teach, tidy

ROUTERS = tuple(
    each.router for each in (browse, runs, teach, labels, tidy, downloads, reference, login)
)
