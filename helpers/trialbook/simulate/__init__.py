"""Seeded simulators. Each keeps the truth behind its data in columns named `true_...`.

Given a whole number as its `seed`, each draws from a stream of its own, which no other simulator and no
`np.random.default_rng(seed)` of yours repeats. A generator is used as it is.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
