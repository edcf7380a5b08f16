"""Parting a page's main text from its menus, footers and adverts.

`markup` tidies the tree, `outline` cuts it into blocks of text, and `choice` chooses among them:
by rule on a plain page, and otherwise by the `model` of their `features`.
"""
