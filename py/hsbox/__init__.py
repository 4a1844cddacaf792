"""hsbox sees what eyes cannot.

The package offers the functions behind the offline commands; docs/python.md has examples. `__init__.pyi` lists
them, and each loads on first use, so that the command line starts quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
