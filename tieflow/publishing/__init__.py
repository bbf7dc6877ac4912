"""Scores under plain Redis keys, for programs in any language. docs/publishing.md lists the keys."""
