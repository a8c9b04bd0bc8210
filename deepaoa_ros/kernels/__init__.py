"""The inner loops that run on every frame: annotated Python, which Cython compiles when the package is installed.

Each takes and gives NumPy arrays. After changing one, run `make install`.
"""
