"""A graph's description, in the terms of `ros2 launch`."""

from functools import partial
from pathlib import Path

from ament_index_python import get_package_share_directory
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from deepaoa_ros.nodes.graphs import PACKAGE, arguments_of, plan
from deepaoa_ros.nodes.restarts import Restarts
from launch import Action, LaunchContext, LaunchDescription


def describe(graph: str) -> LaunchDescription:
    settings, restarts = arguments_of(graph), Restarts()

    def on_exit(name: str, event: ProcessExited, context: LaunchContext) -> list[Action]:
        again, sentence = restarts.decide(name, event.returncode)
        return [] if context.is_shutdown else [LogInfo(msg=sentence) if again else Shutdown(reason=sentence)]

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
                respawn=True,
                respawn_delay=0.2,  # in which a shutdown, if there is to be one, takes effect
                on_exit=partial(on_exit, process.executable),
            )
            for process in plan(graph, given, Path(get_package_share_directory(PACKAGE)))
        ]

    declarations = [
        DeclareLaunchArgument(name, default_value="", description=setting.help) for name, setting in settings.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])
