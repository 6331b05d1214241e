# Each public header compiles alone, with Eigen as its only dependency. Only mpi.hpp needs PETSc.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/bellwether/*.hpp)
list(FILTER headers EXCLUDE REGEX "/mpi\\.hpp$")
add_test(NAME headers COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -x c++
  -I${PROJECT_SOURCE_DIR}/include
  "${eigen_flags}" ${headers}
  COMMAND_EXPAND_LISTS)

add_test(NAME linkage
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/linkage.sh $<TARGET_FILE:bellwether> ${OPENBLAS_LIBRARY})

foreach(way installed fetched)
  add_test(NAME ${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${way} ${PROJECT_BINARY_DIR}
    -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
endforeach()
set_tests_properties(headers linkage installed fetched PROPERTIES LABELS package)

# Only for the lint and for editors. The tests above build it outside the checkout.
add_executable(consumer EXCLUDE_FROM_ALL)
bellwether_add_folder(consumer consumer)
bellwether_configure(consumer)
target_link_libraries(consumer PRIVATE bellwether)
