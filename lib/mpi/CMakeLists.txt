find_package(MPI REQUIRED COMPONENTS CXX)
pkg_check_modules(PETSc REQUIRED IMPORTED_TARGET PETSc>=3.18)

# The distributed code runs the serial code's internals, which the serial library hides. So this one
# holds a hidden copy of those objects, and exports its own namespace alone.
add_library(bellwether_mpi SHARED $<TARGET_OBJECTS:bellwether_objects>)
add_library(bellwether::mpi ALIAS bellwether_mpi)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
bellwether_add_group(bellwether_mpi lib_mpi ${sources})
bellwether_configure(bellwether_mpi)
target_compile_definitions(bellwether_mpi PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(bellwether_mpi PUBLIC bellwether PkgConfig::PETSc MPI::MPI_CXX
  PRIVATE $<BUILD_INTERFACE:bellwether_dependencies>)
target_link_options(bellwether_mpi PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(bellwether_mpi PROPERTIES
  EXPORT_NAME mpi
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH $ORIGIN
  INSTALL_RPATH_USE_LINK_PATH ON)

if(TARGET bellwether_commands)
  add_executable(bellwether_mpi_tool)
  bellwether_add_folder(bellwether_mpi_tool ../mpi_cli)
  bellwether_configure(bellwether_mpi_tool)
  target_link_libraries(bellwether_mpi_tool PRIVATE bellwether_commands bellwether_mpi)
  set_target_properties(bellwether_mpi_tool PROPERTIES OUTPUT_NAME bellwether-mpi UNITY_BUILD ON)
endif()
