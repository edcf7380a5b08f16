"""The network: addresses, manners and fetching."""
