#include "io/decimal_marks.hpp"
#include "base/ranks.hpp"

#include <algorithm>

namespace bellwether {

void DecimalMarks::note(std::string_view number, const char* at, bool may_be_pair) {
  const auto* const mark =
      std::ranges::find_if(number, [](char c) { return c == '.' || c == ','; });
  if (mark == number.end()) return;
  Sighting& sighting = *mark == '.' ? point_ : comma_;
  if (sighting.sure) return;
  if (sighting.at == nullptr) sighting = {at, std::string(number)};
  const std::string_view before(std::find_if(number.begin(), mark, is_digit), mark);
  const std::string_view after(mark + 1, number.end());
  const bool thousands = !before.empty() && before.size() <= 3 && before.front() != '0' &&
                         after.size() == 3 && std::ranges::all_of(after, is_digit);
  sighting.sure = !thousands && !(may_be_pair && *mark == ',');
}

void DecimalMarks::merge(const DecimalMarks& later) {
  for (const auto member : {&DecimalMarks::point_, &DecimalMarks::comma_}) {
    Sighting& sighting = this->*member;
    if (sighting.at == nullptr) sighting = later.*member;
    sighting.sure = sighting.sure || (later.*member).sure;
  }
}

void DecimalMarks::check(const Table& table, Decimal decimal) const {
  const Text& text = *table.text;
  const bool sure_comma = on_any_rank(comma_.sure);
  const bool sure_point = on_any_rank(point_.sure);
  const bool commas =
      decimal == Decimal::comma || (decimal == Decimal::unknown && sure_comma && !sure_point);
  const Sighting& other = commas ? point_ : comma_;
  const bool settled =
      decimal != Decimal::unknown || on_any_rank((commas ? comma_ : point_).at != nullptr);
  if (other.at != nullptr && settled) {
    text.fail_at(other.at,
                 "{} has a {}, but the file's decimal mark is a {}. Save the numbers with one "
                 "decimal mark and no thousands separators.",
                 excerpt(other.number), commas ? "point" : "comma", commas ? "comma" : "point");
  }
  // Semicolons are the delimiter of the countries that write decimal commas.
  const bool semicolons = table.delimiter == ';';
  const Sighting& unusual = semicolons ? point_ : comma_;
  if (decimal == Decimal::unknown && unusual.at != nullptr &&
      !(semicolons ? sure_point : sure_comma)) {
    text.fail_at(
        unusual.at,
        "{0} is ambiguous. If the {1} is a decimal mark, pass --decimal {1}. If it divides "
        "thousands, save the file without it.{2}",
        excerpt(unusual.number), semicolons ? "point" : "comma",
        table.delimiter == ',' ? " If this is the id of a state, pass --states ids." : "");
  }
}

}  // namespace bellwether
