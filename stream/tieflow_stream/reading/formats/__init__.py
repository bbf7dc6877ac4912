"""Splitting each kind of file, frame or list into raw columns."""
