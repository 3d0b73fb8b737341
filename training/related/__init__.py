"""Fits the small networks that weigh the signals for duplicates and a ticket's fields."""
