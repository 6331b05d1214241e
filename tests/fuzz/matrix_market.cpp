#include "support.hpp"

void fuzz(std::string_view bytes) {
  if (bytes.find("%%MatrixMarket") == 1) bellwether::fuzzing::read_and_check_matrix(bytes);
}
