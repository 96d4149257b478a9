"""Reviewing from a phone: pairing it, its inbox, and the owner's page about it."""
