# Written for any MPI.
cmake_minimum_required(VERSION 3.16)
project(census C CXX)

find_package(MPI REQUIRED)
find_library(MATH m REQUIRED)

add_library(census census.c)
target_link_libraries(census PUBLIC MPI::MPI_C ${MATH})
add_executable(count count.cpp)
target_link_libraries(count PRIVATE census MPI::MPI_CXX)

enable_testing()
add_test(NAME three COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:count> 3)
add_test(NAME alone COMMAND count 1)
add_test(NAME miscounted COMMAND count 2)
set_tests_properties(miscounted PROPERTIES WILL_FAIL ON)
