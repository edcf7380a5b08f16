"""The pages. Each route is named for the template that shows it, and that shows its failures."""

from tamis.ui.views import crawling, downloads, login, looking, reference, teaching

ROUTERS = tuple(each.router for each in (looking, crawling, teaching, downloads, reference, login))
