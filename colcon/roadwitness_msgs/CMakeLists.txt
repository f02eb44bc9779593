cmake_minimum_required(VERSION 3.22)
project(roadwitness_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(std_msgs REQUIRED)

get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR}/../.. ABSOLUTE)
file(GLOB messages RELATIVE ${root} CONFIGURE_DEPENDS ${root}/msg/*.msg)
list(TRANSFORM messages PREPEND ${root}:)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES builtin_interfaces std_msgs)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
