"""Live bearings, labelled and recorded to a bag. List the arguments with --show-args."""

from deepaoa_ros.nodes.ros_launch import describe


def generate_launch_description():
    return describe("record")
