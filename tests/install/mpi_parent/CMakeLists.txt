# A user's CMake project, which finds the installed libpsort-mpi.
cmake_minimum_required(VERSION 3.19)
project(mpi_parent C)

find_package(psort 0.3 CONFIG REQUIRED COMPONENTS mpi)

add_executable(ranks ranks.c)
target_link_libraries(ranks PRIVATE psort::mpi)
