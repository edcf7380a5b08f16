"""Parting a page's main text from its menus, footers and adverts.

`markup` tidies the tree, and `walk` cuts it into the blocks of an `outline`. `choice` grades them:
by rule if the page is `plain` or one `flow`, and otherwise by the `model` of their `features`, with
`repairs`. `selection` runs these steps and sets out the texts.
"""
