#pragma once

namespace bellwether {

/// Keeps OpenBLAS's pthread build to one thread while any of these exists. A process can have
/// loaded that build before this library, as NumPy does from Debian and conda, and its pool then
/// fights OpenMP's for the cores.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
};

}  // namespace bellwether
