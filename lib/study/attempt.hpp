#pragma once

#include <new>
#include <string>

#include "bellwether/core.hpp"

namespace bellwether {

/// Does one part of a study. If it fails, `failure` says why and the other parts can go on.
template <class Work>
void attempt(std::string& failure, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    failure = error.what();
  } catch (const std::bad_alloc&) {
    failure = "it did not fit in memory.";
  }
}

}  // namespace bellwether
