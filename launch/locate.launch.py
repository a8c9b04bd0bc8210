"""Positions from the bearings of every station on the network. List the arguments with --show-args."""

from deepaoa_ros.nodes.ros_launch import describe


def generate_launch_description():
    return describe("locate")
