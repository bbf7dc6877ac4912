"""Strength: the probability that two users have a tie."""
