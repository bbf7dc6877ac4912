"""What each method is, in a few words."""

TIES = {
    "strength": "tieflow's probability of a tie",
    "cooccurrences": "how often the two met",
    "diversity": "how many places they met at, in effect",
    "weighted_frequency": "meetings, weighed by how private the place is",
    "ebm": "diversity and weighted frequency together",
    "geoso": "nearness to the most that any pair met at each place",
    "crandall": "Crandall's probability, reconstructed",
    "pgt": "personal, global and temporal factors of meetings",
    "cranshaw": "Cranshaw's classifier, reconstructed; learns from the list",
    "li": "Li's trajectory similarity, reconstructed",
    "walk2friends": "cosine of embeddings from random walks",
}

_WEIGHTS = {
    "entropy": "the place's own entropy",
    "category_visitors": "mean visitors in its category",
    "category_checkins": "mean check-ins in its category",
    "category_entropy": "mean entropy in its category",
    "stay": "its entropy and its category's stay",
}
SEMANTICS = {
    f"{method}/{variant}": weight
    for method in ("weighted_frequency", "ebm")
    for variant, weight in _WEIGHTS.items()
}

INFLUENCE = {
    "tlfm": "tieflow's influence",
    "tlfm_unfiltered": "followship, without the breadth filter",
    "temporal_only": "followship with every place weighing the same",
    "locational_only": "followship that does not fade with delay",
    "cosine": "likeness of the two users' visit counts",
    "goyal": "Goyal's model on first visits, reconstructed",
    "goyal_on_ebm": "the same, only on ties that EBM infers",
    "zero": "no influence for anyone",
}
