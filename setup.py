"""The pip route: compile the kernels, and drive the CMakeLists.txt that colcon uses, against the ROS wheels.

Where those wheels don't exist, only the library and the offline commands are installed.
"""

import os
import platform
import runpy
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from setuptools import Distribution, find_packages, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
HAS_ROS_WHEELS = (sys.platform, platform.machine()) == ("linux", "x86_64")
# CMake's cache names pip's throw-away build prefix, so no build folder can be used twice.
SCRATCH = tempfile.TemporaryDirectory(prefix="deepaoa_ros-")


class WithMessages(Distribution):
    """A wheel with data, even when editable."""

    def has_data(self):
        return True


class BuildMessages(build_ext):
    """Install with CMake into a staging prefix, and ship that as wheel data: the venv becomes an ament prefix."""

    def run(self):
        if not shutil.which(os.environ.get("CXX", "c++").split()[0]):
            sys.exit("The ROS messages need a C++ compiler: on Debian or Ubuntu, apt install build-essential.")
        super().run()
        stage = self.stage()
        site_packages = next(stage.glob("lib/python*/site-packages"))
        ours = {site_packages / path.relative_to(ROOT) for path in (ROOT / "deepaoa_ros").rglob("*")}
        ours.add(stage / "bin/deepaoa")  # pip writes its own, with the right interpreter
        for path in sorted(set(stage.rglob("*")) - ours):
            if path.is_file() and path.suffix != ".pyc" and path.parent.suffix != ".egg-info":
                folder = str(path.parent.relative_to(stage))
                self.distribution.data_files.append((folder, [os.path.relpath(path, ROOT)]))

    def stage(self):
        build, stage = Path(SCRATCH.name, "build"), Path(SCRATCH.name, "stage")
        ros_prefix = str(Path(find_spec("rosidl_adapter").origin).parents[4])
        environment = os.environ | {"AMENT_PREFIX_PATH": ros_prefix, "CMAKE_PREFIX_PATH": ros_prefix}
        options = {
            "BUILD_KERNELS": "OFF",
            "BUILD_TESTING": "OFF",
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_INSTALL_MESSAGE": "NEVER",
            "CMAKE_INSTALL_PREFIX": stage,
            "CMAKE_PROJECT_INCLUDE": ROOT / "cmake/ros_wheels.cmake",
            "Python3_EXECUTABLE": sys.executable,
        }
        defines = [f"-D{name}={value}" for name, value in options.items()]
        subprocess.run(["cmake", "-S", ROOT, "-B", build, "-GNinja", "-Wno-dev", *defines], env=environment, check=True)
        subprocess.run(["cmake", "--build", build, "--target", "install"], env=environment, check=True)
        return stage


setup(
    package_dir={"": "."},
    packages=find_packages(include=["deepaoa_ros", "deepaoa_ros.*"]),
    package_data={"deepaoa_ros": ["models/*.model", "devices/*.rules", "nodes/*.xml", "web/static/*"]},
    include_package_data=False,
    ext_modules=runpy.run_path(ROOT / "cmake/kernels.py")["extensions"](SCRATCH.name),
    options={"build_ext": {"parallel": os.cpu_count()}},
    data_files=[("share/deepaoa_ros", ["package.xml"])]  # setuptools skips data if this starts empty
    + [("share/deepaoa_ros/msg", [f"msg/{path.name}" for path in ROOT.glob("msg/*.msg")])] * (not HAS_ROS_WHEELS),
    **({"distclass": WithMessages, "cmdclass": {"build_ext": BuildMessages}} if HAS_ROS_WHEELS else {}),
)
