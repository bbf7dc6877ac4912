"""Deciding what each column of an input means."""
