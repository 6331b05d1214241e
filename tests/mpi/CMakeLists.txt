# Open MPI keeps to this machine, and ranks that wait give up their core.
set(environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_odls_base_sigkill_timeout=0 OMP_NUM_THREADS=1)

add_executable(test_mpi)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
bellwether_add_group(test_mpi tests_mpi ${sources})
bellwether_configure(test_mpi)
target_link_libraries(test_mpi PRIVATE bellwether_test_support bellwether_objects bellwether::mpi)
set_target_properties(test_mpi PROPERTIES UNITY_BUILD ON)
add_test(NAME mpi COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 5 $<TARGET_FILE:test_mpi>)

if(TARGET bellwether_mpi_tool)
  add_test(NAME mpi_tool COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/tool.py
    ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:bellwether_mpi_tool> $<TARGET_FILE:bellwether_tool>)
endif()

if(CMAKE_CXX_FLAGS MATCHES "sanitize=address")
  target_compile_definitions(test_mpi PRIVATE BELLWETHER_LEAK_CHECK)
  foreach(program test_mpi bellwether_mpi_tool)
    if(TARGET ${program})
      target_sources(${program} PRIVATE sanitize/keep_plugins.cpp)
    endif()
  endforeach()
endif()

if(BELLWETHER_INSTALL)
  add_test(NAME mpi_installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR}
    ${MPIEXEC_EXECUTABLE} -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
  set_tests_properties(mpi_installed PROPERTIES LABELS package)
endif()

# Only for the lint and for editors. The test above builds it outside the checkout.
add_executable(cluster EXCLUDE_FROM_ALL)
bellwether_add_group(cluster examples_cluster ${PROJECT_SOURCE_DIR}/examples/cluster.cpp)
bellwether_configure(cluster)
target_link_libraries(cluster PRIVATE bellwether::mpi)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT "${environment}" PROCESSORS 2 TIMEOUT 300)
