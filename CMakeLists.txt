cmake_minimum_required(VERSION 3.22)
project(bellwether VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Linear policy evaluation on large sparse MDPs")

option(BELLWETHER_TOOL "Build the command-line tool" ${PROJECT_IS_TOP_LEVEL})
option(BELLWETHER_TESTS "Build the tests" OFF)
option(BELLWETHER_BENCH "Build the benchmarks" OFF)
option(BELLWETHER_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(Dependencies)
include(Targets)

add_subdirectory(lib)
if(BELLWETHER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(BELLWETHER_BENCH)
  add_subdirectory(bench)
endif()
