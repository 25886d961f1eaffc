"""A JAX benchmark suite for bearing fault diagnosis.

__init__.pyi lists the API. Each name is imported when first used, so the command starts at once.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
