"""The rules for ids, labels, numbers, coordinates and times, a column at a time."""
