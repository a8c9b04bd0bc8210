"""A bag, through the same nodes as the live graph. List the arguments with --show-args."""

from deepaoa_ros.nodes.ros_launch import describe


def generate_launch_description():
    return describe("replay")
