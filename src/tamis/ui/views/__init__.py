"""The pages, for people."""

from tamis.ui.views import crawling, downloads, login, looking, reference, teaching

ROUTERS = tuple(each.router for each in (looking, crawling, teaching, downloads, reference, login))
