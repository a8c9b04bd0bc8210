"""Reaching a running graph's parameters and services, for people who have no `ros2` command."""

from collections.abc import Mapping
from typing import Any

import rclpy
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from deepaoa_ros import settings
from deepaoa_ros.errors import InputError
from deepaoa_ros.nodes.graphs import absolute

OWNERS = {settings.AZIMUTH: "labeler", settings.FREQUENCY: "receiver", settings.GAIN: "receiver"}
TIMEOUT_S = 5.0


def set_parameters(namespace: str, given: Mapping[str, str]) -> None:
    for name in given.keys() - {setting.name for setting in OWNERS}:
        raise InputError(f"Only {', '.join(s.name for s in OWNERS)} can be changed while running, not {name}.")
    for node in set(OWNERS.values()):
        values = {s.name: s.as_parameter(given[s.name]) for s in OWNERS if OWNERS[s] == node and s.name in given}
        if parameters := [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]:
            service = f"{node}/set_parameters_atomically"
            if not (
                result := _call(namespace, service, SetParametersAtomically, parameters=parameters).result
            ).successful:
                raise InputError(result.reason)


def trigger(namespace: str, service: str) -> None:
    if not (response := _call(namespace, service, Trigger)).success:
        raise InputError(response.message)


def _call(namespace: str, service: str, kind: Any, **request: object) -> Any:
    rclpy.init(args=[])
    try:
        node = rclpy.create_node("remote", namespace=absolute(namespace))
        client = node.create_client(kind, service)
        if client.wait_for_service(TIMEOUT_S):
            future = client.call_async(kind.Request(**request))
            rclpy.spin_until_future_complete(node, future, timeout_sec=TIMEOUT_S)
            if future.done():
                return future.result()
        raise InputError(f"No {service.partition('/')[0]} node answers: check --namespace and ROS_DOMAIN_ID.")
    finally:
        rclpy.shutdown()
