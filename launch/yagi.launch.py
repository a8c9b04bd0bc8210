"""Bearings from a rotating directional antenna. List the arguments with --show-args."""

from deepaoa_ros.nodes.ros_launch import describe


def generate_launch_description():
    return describe("yagi")
