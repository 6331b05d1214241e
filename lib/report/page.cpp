#include "report/page.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

namespace bellwether {
namespace {

using svg::escape;

constexpr const char* page_style = R"(
body{font:16px/1.5 system-ui,Helvetica,Arial,sans-serif;color:#1b1f23;background:#fff;
  max-width:1000px;margin:0 auto;padding:24px;overflow-wrap:anywhere}
h1{font-size:1.5rem;line-height:1.3;margin:0 0 16px;padding:12px 16px;border-left:6px solid #e69f00;
  background:#fdf6e6}
h1.good{border-color:#009e73;background:#e9f7f2}
h2{font-size:1.1rem;margin:28px 0 8px;padding-bottom:4px;border-bottom:1px solid #ddd}
p{margin:4px 0;white-space:pre-wrap}
.figures{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(400px,100%),1fr));gap:20px 32px}
figure{margin:0;break-inside:avoid}
figure>svg{width:100%;height:auto}
figcaption{font-size:.875rem;color:#444}
a{color:#0072b2;white-space:nowrap}
.wide{overflow-x:auto}
table{border-collapse:collapse;font-size:.875rem;font-variant-numeric:tabular-nums;overflow-wrap:normal}
th,td{padding:3px 12px;text-align:right;border-bottom:1px solid #eee}
pre{background:#f4f5f6;padding:12px;white-space:pre-wrap}
@media print{a{display:none}}
)";

/// The file as a link's target, so that saving it needs no script.
std::string data_url(std::string_view image) {
  std::string url = "data:image/svg+xml;charset=utf-8,";
  for (const char c : image) {
    if (std::string_view("%#&\"<>\n\t").find(c) == std::string_view::npos) {
      url += c;
    } else {
      url += fmt::format("%{:02X}", static_cast<int>(c));
    }
  }
  return url;
}

}  // namespace

Page::Page(const Sentences& answer, bool good_news) : title_(escape(answer.at(0))) {
  body_ = fmt::format("<h1{}>{}</h1>\n", good_news ? " class='good'" : "", title_);
  paragraphs("", {answer.begin() + 1, answer.end()});
}

void Page::start_section(const std::string& heading) {
  if (!heading.empty()) body_ += "<h2>" + escape(heading) + "</h2>\n";
}

void Page::paragraphs(const std::string& heading, const Sentences& sentences) {
  if (sentences.empty()) return;
  start_section(heading);
  for (const std::string& sentence : sentences) {
    body_ += "<p>" + boost::replace_all_copy(escape(sentence), "`solve`", "<code>solve</code>") +
             "</p>\n";
  }
}

void Page::figures(const std::string& heading, const Figures& figures) {
  if (figures.empty()) return;
  start_section(heading);
  body_ += "<div class='figures'>\n";
  for (const Figure& figure : figures) {
    const std::string image = figure.plot.str();
    body_ += fmt::format(
        "<figure>{}<figcaption>{} <a download='{}.svg' href=\"{}\">Save as SVG</a></figcaption>"
        "</figure>\n",
        image, escape(figure.caption), escape(figure.name), data_url(image));
  }
  body_ += "</div>\n";
}

void Page::table(const std::string& heading, const TextTable& rows) {
  if (rows.size() < 2) return;
  start_section(heading);
  body_ += "<div class='wide'><table>\n";
  for (const auto& row : rows) {
    body_ += "<tr>";
    for (const std::string& cell : row) {
      body_ += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escape(cell));
    }
    body_ += "</tr>\n";
  }
  body_ += "</table></div>\n";
}

std::string Page::finish(const Subject& subject) {
  paragraphs("The problem", explain(subject));
  if (!subject.command.empty()) {
    start_section("The command that made this report");
    body_ += "<pre>" + escape(subject.command) + "</pre>\n";
  }
  return fmt::format(
      "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
      "<meta http-equiv='Content-Security-Policy' "
      "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
      "<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
      "<title>{}</title>\n<style>{}</style>\n</head>\n<body>\n{}</body>\n</html>\n",
      title_, page_style, body_);
}

}  // namespace bellwether
