"""Fits the two small networks that weigh the signals for duplicates and components."""
