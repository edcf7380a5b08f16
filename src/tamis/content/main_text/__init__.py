"""Parting a page's main text from its menus, footers and adverts.

`markup` tidies the tree, and `walk` cuts it into the blocks of an `outline`. `choice` grades them:
by rule if the page is `plain` or one `flow`, and otherwise by the `model` of their `features`.
`repairs` add to the model's choice, such as the prices on a shop's `cards`, and `leftovers` are
taken out of it. `selection` runs these steps and sets out the texts.
"""
