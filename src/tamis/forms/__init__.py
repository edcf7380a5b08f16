"""The forms of a page, their kinds, and the catalogue of databases."""
