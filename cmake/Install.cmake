include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/bellwether)
install(TARGETS bellwether EXPORT bellwether-targets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/bellwether TYPE INCLUDE)
install(EXPORT bellwether-targets NAMESPACE bellwether:: DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/bellwether-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_SOURCE_DIR}/cmake/bellwether-config.cmake
  ${PROJECT_BINARY_DIR}/bellwether-config-version.cmake
  DESTINATION ${package_folder})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

if(TARGET bellwether_mpi)
  install(TARGETS bellwether_mpi EXPORT bellwether-mpi-targets)
  install(EXPORT bellwether-mpi-targets NAMESPACE bellwether:: DESTINATION ${package_folder})
endif()

file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
foreach(tool bellwether_tool bellwether_mpi_tool)
  if(TARGET ${tool})
    set_target_properties(${tool} PROPERTIES
      BUILD_WITH_INSTALL_RPATH ON
      INSTALL_RPATH "$ORIGIN/${to_library};$ORIGIN/../lib"
      INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${tool})
  endif()
endforeach()
