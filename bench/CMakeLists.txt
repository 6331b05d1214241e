# The target `bench` builds bin/bench_NAME from each NAME.cpp. Those with "petsc" or "slepc" in
# their names time a peer, and are left out where it is not installed.
pkg_check_modules(Slepc QUIET IMPORTED_TARGET slepc petsc mpi-cxx)

add_custom_target(bench)
if(TARGET bellwether_tool)
  add_dependencies(bench bellwether_tool)
endif()

if(TARGET _core)
  add_dependencies(bench _core)
endif()

file(GLOB programs CONFIGURE_DEPENDS *.cpp)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  set(peers "")
  if(name MATCHES "petsc|slepc")
    if(NOT Slepc_FOUND)
      continue()
    endif()
    set(peers PkgConfig::Slepc)
  endif()
  add_executable(bench_${name} EXCLUDE_FROM_ALL)
  bellwether_add_group(bench_${name} bench_${name} ${program})
  bellwether_configure(bench_${name})
  target_link_libraries(bench_${name} PRIVATE bellwether_objects ${peers})
  add_dependencies(bench bench_${name})
endforeach()
