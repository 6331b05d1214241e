#pragma once

#include <string>
#include <vector>

#include "bellwether/report.hpp"
#include "report/plot.hpp"

namespace bellwether {

struct Figure {
  std::string name;  ///< The name of its file, if it is saved.
  svg::Plot plot;
  std::string caption;
};
using Figures = std::vector<Figure>;

/// The first row is the header.
using TextTable = std::vector<std::vector<std::string>>;

/// An HTML page with no script, which loads nothing. It escapes all text that it is given.
class Page {
 public:
  /// The first sentence is the heading.
  Page(const Sentences& answer, bool good_news);

  /// These add nothing if there is nothing to show.
  void figures(const std::string& heading, const Figures& figures);
  void table(const std::string& heading, const TextTable& rows);
  void paragraphs(const std::string& heading, const Sentences& sentences);

  /// Ends the page with its subject and the command that made it.
  [[nodiscard]] std::string finish(const Subject& subject);

 private:
  void start_section(const std::string& heading);

  std::string title_, body_;
};

}  // namespace bellwether
