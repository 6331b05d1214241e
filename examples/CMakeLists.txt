# The studies of docs/tutorial.md, as tests.
add_executable(queue)
bellwether_add_group(queue examples queue.cpp)
bellwether_configure(queue)
target_link_libraries(queue PRIVATE bellwether::bellwether)
add_test(NAME example_queue COMMAND queue)

if(TARGET bellwether_tool)
  add_test(NAME example_divergence COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/divergence.sh)
  set_tests_properties(example_divergence PROPERTIES
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:$<TARGET_FILE_DIR:bellwether_tool>)
endif()

if(BELLWETHER_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME example_choose_grid
    COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/choose_grid.py)
  set_tests_properties(example_choose_grid PROPERTIES
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python LABELS package)
endif()

get_directory_property(studies TESTS)
set_tests_properties(${studies} PROPERTIES PROCESSORS 2)
