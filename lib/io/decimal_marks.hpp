#pragma once

#include <string>
#include <string_view>

#include "io/table.hpp"

namespace bellwether {

/// What a table's numbers show of its decimal mark. Either mark is parsed as a decimal mark, and
/// `check` then refuses a table in which one of them may divide thousands.
class DecimalMarks {
 public:
  /// Notes a number in the record at `at`. One that could be a pair, as "1,5" can, proves nothing.
  void note(std::string_view number, const char* at, bool may_be_pair);
  /// Once this holds, a number with a point can show nothing new.
  [[nodiscard]] bool sure_of_point() const { return point_.sure; }
  /// Adds what later rows showed.
  void merge(const DecimalMarks& later);
  void check(const Table& table, Decimal decimal) const;

 private:
  struct Sighting {
    const char* at = nullptr;
    std::string number{};
    bool sure = false;  ///< Some number with this mark cannot be read in any other way.
  };
  Sighting point_, comma_;
};

}  // namespace bellwether
