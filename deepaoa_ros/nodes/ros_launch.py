"""A graph's description, in the terms of `ros2 launch`."""

from pathlib import Path

from ament_index_python import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from deepaoa_ros.nodes.graphs import PACKAGE, arguments_of, plan
from launch import LaunchContext, LaunchDescription


def describe(graph: str) -> LaunchDescription:
    settings = arguments_of(graph)

    def start(context: LaunchContext) -> list[Node]:
        # An argument left empty must not override the parameters file.
        given = {name: text for name in settings if (text := context.launch_configurations[name])}
        return [
            Node(
                package=process.package,
                executable=process.executable,
                namespace=process.namespace.strip("/") or None,
                parameters=[
                    {name: ParameterValue(value, value_type=type(value)) for name, value in process.parameters.items()},
                ],
                arguments=list(process.arguments),
                output="screen",
                on_exit=Shutdown(reason=f"{process.executable} has stopped"),
            )
            for process in plan(graph, given, Path(get_package_share_directory(PACKAGE)))
        ]

    declarations = [
        DeclareLaunchArgument(name, default_value="", description=setting.help) for name, setting in settings.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])
