"""How deepaoa_ros/kernels is compiled. setup.py imports this; under colcon, CMake runs it in its build folder."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Distribution, Extension

ROOT = Path(__file__).resolve().parents[1]
DIRECTIVES = {"cdivision": True, "cpow": True, "infer_types": True, "initializedcheck": False}
FLAGS = ["-O3", "-g0", "-w", "-fno-wrapv", "-fno-strict-aliasing", "-fno-math-errno", "-fcx-limited-range"]
# With these two, GCC would keep the filter's running sums in memory, which is five times slower.
FLAGS += ["-fno-loop-unroll-and-jam", "-fno-tree-loop-distribute-patterns"]
AVX2_FLAGS = ["-mavx2", "-mfma", "-mtune=skylake"]  # that tuning is also the faster on AMD's processors


def extensions(build_folder):
    """To be called in ROOT."""
    has_avx2 = {"avx2", "fma"} <= set(Path("/proc/cpuinfo").read_text().split())
    modules = [
        Extension(f"deepaoa_ros.kernels.{path.stem}", [str(path)], extra_compile_args=FLAGS + AVX2_FLAGS * has_avx2)
        for path in sorted(Path("deepaoa_ros/kernels").glob("[!_]*.py"))
    ]
    return cythonize(modules, build_dir=build_folder, compiler_directives=DIRECTIVES, quiet=True)


if __name__ == "__main__":
    build = Path.cwd()
    os.chdir(ROOT)
    options = {"build_lib": f"{build}/built", "build_temp": f"{build}/objects", "parallel": os.cpu_count()}
    distribution = Distribution({"ext_modules": extensions(f"{build}/generated"), "options": {"build_ext": options}})
    distribution.run_command("build_ext")
