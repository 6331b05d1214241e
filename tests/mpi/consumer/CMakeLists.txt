cmake_minimum_required(VERSION 3.22)
project(cluster LANGUAGES CXX)

find_package(bellwether REQUIRED COMPONENTS mpi)
add_executable(cluster ${SOURCE})
target_link_libraries(cluster PRIVATE bellwether::mpi)
