find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.5 CONFIG REQUIRED)

# The build tree's python/ holds the package, ready to import.
set(package ${PROJECT_BINARY_DIR}/python/bellwether)
file(GLOB scripts CONFIGURE_DEPENDS bellwether/*.py bellwether/py.typed)
foreach(script IN LISTS scripts)
  cmake_path(GET script FILENAME name)
  configure_file(${script} ${package}/${name} COPYONLY)
endforeach()

nanobind_add_module(_core NB_SUPPRESS_WARNINGS)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
bellwether_add_group(_core lib_python ${sources})
bellwether_configure(_core)
target_compile_definitions(_core PRIVATE BELLWETHER_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE bellwether)
set_target_properties(_core PROPERTIES
  UNITY_BUILD ON
  LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN)

nanobind_add_stub(bellwether_stubs ALL
  MODULE bellwether._core
  OUTPUT ${package}/_core.pyi
  PYTHON_PATH ${PROJECT_BINARY_DIR}/python
  INCLUDE_PRIVATE
  DEPENDS _core)

# What a wheel holds. A wheel has no links, so the library goes in under the name that is loaded.
set(in_wheel DESTINATION bellwether COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS _core LIBRARY ${in_wheel})
install(FILES ${scripts} ${package}/_core.pyi ${in_wheel})
install(FILES $<TARGET_FILE:bellwether> RENAME $<TARGET_SONAME_FILE_NAME:bellwether> ${in_wheel})

if(BELLWETHER_TESTS)
  add_test(NAME python
    COMMAND ${PROJECT_SOURCE_DIR}/tests/python/run.sh ${Python_EXECUTABLE} ${PROJECT_BINARY_DIR})
  add_test(NAME wheel COMMAND ${PROJECT_SOURCE_DIR}/tests/python/wheel.sh ${Python_EXECUTABLE})
  set_tests_properties(python wheel PROPERTIES LABELS package PROCESSORS 2)
endif()
