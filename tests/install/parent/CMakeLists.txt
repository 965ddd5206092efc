# A user's CMake project, which finds the installed library.
cmake_minimum_required(VERSION 3.13)
project(parent C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(PSORT REQUIRED IMPORTED_TARGET psort>=0.1.0)

add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE PkgConfig::PSORT)
