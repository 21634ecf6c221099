"""The lessons' shared figures, diagrams and pictures of tasks. Each takes and returns an Axes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
