#pragma once

// PETSc's binary files are big-endian. A vector is its class, its length and its values. A matrix
// is its class, its rows, columns and entries, each row's length, the columns, and the values.

#include <cstdint>

namespace bellwether {

inline constexpr std::int32_t petsc_vector_class = 1211214;
inline constexpr std::int32_t petsc_matrix_class = 1211216;

}  // namespace bellwether
