"""The definitions of ROS messages, ours included, for reading and writing bags with no ROS installed."""

from functools import cache
from pathlib import Path

from rosbags.interfaces.typing import Typesdict
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

PACKAGE = "deepaoa_ros"


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    types: Typesdict = {}
    # The .msg files are at the top of a checkout, and in the share folder of an installation.
    folders = (parent / end for parent in Path(__file__).parents for end in ("msg", f"share/{PACKAGE}/msg"))
    for path in next(folder for folder in folders if (folder / "Bearing.msg").exists()).glob("*.msg"):
        types |= get_types_from_msg(path.read_text(), f"{PACKAGE}/msg/{path.stem}")
    store.register(types)
    return store


def schema(type_name: str) -> bytes:
    """With the definitions that it depends on."""
    return typestore().generate_msgdef(type_name, ros_version=2)[0].encode()
