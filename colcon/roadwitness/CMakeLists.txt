cmake_minimum_required(VERSION 3.22)
project(roadwitness NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR}/../.. ABSOLUTE)

# File by file, because installing a folder would keep the package's links to msg/ and config/ as links.
ament_python_install_module(${root}/src/roadwitness/__init__.py DESTINATION_SUFFIX roadwitness SKIP_COMPILE)
file(GLOB_RECURSE sources FOLLOW_SYMLINKS RELATIVE ${root}/src CONFIGURE_DEPENDS ${root}/src/roadwitness/*)
list(FILTER sources EXCLUDE REGEX "__pycache__|^roadwitness/__init__.py")
foreach(source ${sources})
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(name ${source} NAME)
  get_filename_component(file ${root}/src/${source} REALPATH)
  install(FILES ${file} DESTINATION ${PYTHON_INSTALL_DIR}/${folder} RENAME ${name})
endforeach()

file(STRINGS executables.txt executables)
foreach(executable ${executables})
  install(PROGRAMS node.py DESTINATION lib/${PROJECT_NAME} RENAME ${executable})
endforeach()
install(PROGRAMS ${root}/examples/tracks_on_images.py DESTINATION lib/${PROJECT_NAME} RENAME tracks_on_images)
install(DIRECTORY ${root}/launch ${root}/config DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_package()
