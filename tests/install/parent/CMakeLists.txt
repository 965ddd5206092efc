# A user's CMake project, which finds the installed library.
cmake_minimum_required(VERSION 3.19)
project(parent C CXX)

find_package(psort ${WANTED} CONFIG REQUIRED)

add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE psort::psort)
file(WRITE "${CMAKE_BINARY_DIR}/worker" "${psort_WORKER}")

add_executable(objects objects.cpp)
target_compile_features(objects PRIVATE cxx_std_17)
target_link_libraries(objects PRIVATE psort::psort)
