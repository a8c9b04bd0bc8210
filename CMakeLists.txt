cmake_minimum_required(VERSION 3.20)
project(deepaoa_ros C CXX)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

# rosidl owns the Python package of this name, its top __init__.py included. Our files go in beside its own.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} deepaoa_ros/*.py deepaoa_ros/*.model
  deepaoa_ros/*.rules deepaoa_ros/*.xml deepaoa_ros/web/static/*)
list(REMOVE_ITEM sources deepaoa_ros/__init__.py)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  install(FILES ${source} DESTINATION ${PYTHON_INSTALL_DIR}/${folder})
endforeach()

option(BUILD_KERNELS "Off under pip, which compiles them itself" ON)
if(BUILD_KERNELS)
  add_custom_target(kernels ALL ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/cmake/kernels.py)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/built/deepaoa_ros DESTINATION ${PYTHON_INSTALL_DIR})
endif()

function(install_executable name module destination)
  configure_file(cmake/executable.py.in executables/${name} @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/executables/${name} DESTINATION ${destination})
endfunction()

foreach(node receiver detector estimator visualizer monitor labeler recorder player yagi tracker locator page)
  install_executable(${node} nodes.${node} lib/${PROJECT_NAME})
endforeach()
install_executable(deepaoa cli.main bin)

install(DIRECTORY config launch rviz DESTINATION share/${PROJECT_NAME})
ament_export_dependencies(rosidl_default_runtime builtin_interfaces geometry_msgs std_msgs)
ament_package()
