"""Find people in thermal and thermal-plus-visible imagery.

`__init__.pyi` lists the public names. Each is imported on first use, so that `pitviper --help`
does not wait for NumPy and OpenCV.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
