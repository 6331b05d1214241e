#include "report/explain_study.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/study_table.hpp"
#include "report/wording.hpp"

namespace bellwether {
namespace {

constexpr std::size_t listed_betas = 8;

std::string some_of(const std::vector<double>& betas) {
  const std::size_t shown = std::min(betas.size(), listed_betas);
  return fmt::format("{:.6g}{}", fmt::join(betas.begin(), betas.begin() + shown, ", "),
                     shown < betas.size() ? fmt::format(" and {} more", betas.size() - shown) : "");
}

std::string_view yardstick(Ground ground) {
  return ground == Ground::true_values ? "the true values" : "the returns of held-out episodes";
}

/// An empty line, and then the rows in columns that are aligned right.
void say_table(Sentences& out, const TextTable& rows) {
  out.emplace_back();
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string& line = out.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += fmt::format("{:>{}}", row[i], widths[i] + (i > 0 ? 2 : 0));
    }
  }
}

void say_best(Sentences& out, const Study& study, const BestBeta& best, bool one_gamma) {
  const StudyPoint& point = study.points[best.point];
  const bool by_truth = best.ground == Ground::true_values;
  say(out, "{} beta {:.6g}: of the betas tried, it is closest to {}, with an error of {:.4g}.",
      one_gamma ? "Use" : fmt::format("At gamma {:.6g}, use", point.gamma), point.beta,
      yardstick(best.ground), (by_truth ? point.value_error : point.holdout_error).value());
  if (best.as_good.size() > 1) {
    say(out, "{} cannot tell it from {} between {:.6g} and {:.6g}.",
        by_truth ? "The values" : "The episodes",
        counted(std::ssize(best.as_good) - 1, "other beta"), best.as_good.front(),
        best.as_good.back());
  }
  if (point.analysis && !point.converges()) {
    say(out, "There the iteration {}, so get the weights from `solve`.",
        point.analysis->verdict == Verdict::undecided ? "may not converge"
                                                      : name(point.analysis->verdict));
  }
}

void say_stability(Sentences& out, const Study& study) {
  const auto count = [&](auto test) { return std::ranges::count_if(study.points, test); };
  const Count analysed = count([](const StudyPoint& point) { return point.analysis.has_value(); });
  if (study.stable_betas && !study.stable_betas->empty()) {
    std::vector<std::string> intervals;
    for (const BetaInterval& stable : *study.stable_betas) {
      intervals.push_back(
          stable.from == stable.to
              ? fmt::format("at {:.6g}", stable.from)
              : fmt::format("from {} to {}", rounded_up(stable.from), rounded_down(stable.to)));
    }
    say(out, "H2 converges for beta {}.", fmt::join(intervals, ", and "));
  } else if (analysed > 0) {
    say(out, "H2 converges at {} of the {} analysed.", count(&StudyPoint::converges),
        counted(analysed, "point"));
  } else {
    say(out, "H2 was solved at {} of {}.", count(&StudyPoint::solved),
        counted(std::ssize(study.points), "point"));
  }
  const Count undecided = count([](const StudyPoint& point) {
    return point.analysis && point.analysis->verdict == Verdict::undecided;
  });
  if (undecided > 0) say(out, "The verdict is undecided at {}.", counted(undecided, "point"));
}

void say_repair(Sentences& out, const Study& study) {
  if (!study.repair) return;
  const StudyPoint& point = study.points[*study.repair];
  const Verdict td = study.points.front().analysis.value().verdict;
  say(out,
      "TD(0) {}. The least change that safely converges is H2 with beta {:.6g}, at the rate "
      "{:.4g}.",
      td == Verdict::undecided ? "may not converge" : name(td), point.beta,
      point.analysis.value().alpha.value());
}

void say_singular(Sentences& out, const Study& study) {
  std::vector<double> poles = study.singular_betas.value_or(std::vector<double>());
  // A loss of rank at which there still is a fixed point is no pole.
  if (!poles.empty() && poles.front() == 0 && study.points.front().solved()) {
    poles.erase(poles.begin());
    say(out, "TD(0) leaves more of the weights undetermined than other betas do.");
  }
  if (poles.empty()) return;
  say(out, "A turns singular at beta {}. Weights near there are not to be trusted.",
      some_of(poles));
}

}  // namespace

Sentences study_summary(const Study& study) {
  Sentences out;
  if (study.cancelled) say(out, "The study was interrupted. This is what was done.");
  const bool one_gamma = study.points.front().gamma == study.points.back().gamma;
  if (!one_gamma) say_stability(out, study);
  for (const BestBeta& best : study.recommendations) say_best(out, study, best, one_gamma);
  say_repair(out, study);
  if (one_gamma) say_stability(out, study);
  say_singular(out, study);
  append(out, study.findings);
  for (const StudyPoint& point : study.points) {
    if (point.failure.empty()) continue;
    say(out, "At beta {:.6g} and gamma {:.6g}: {}", point.beta, point.gamma, point.failure);
  }
  return out;
}

Sentences explain(const Study& study) {
  Sentences out = study_summary(study);
  say_table(out, text_table(study));
  return out;
}

Sentences explain(const Comparison& comparison) {
  const Standing& best = comparison.standings.at(comparison.best);
  Sentences out;
  say(out,
      "Use {} with beta {:.6g}: of those compared, it is closest to {}, with an error of {:.4g}.",
      best.candidate.name, best.beta.value(), yardstick(comparison.ground), best.error.value());
  append(out, comparison.findings);
  TextTable rows = {{"features", "count", "best beta", "error", "beside the best"}};
  for (const Standing& one : comparison.standings) {
    if (!one.error) {
      say(out, "With {}: {}", one.candidate.name, one.failure);
      continue;
    }
    rows.push_back({one.candidate.name, grouped(one.candidate.features.size()),
                    fmt::format("{:.6g}", one.beta.value()), fmt::format("{:.4g}", *one.error),
                    &one == &best ? "-"
                    : one.as_good ? "as good"
                                  : "worse"});
  }
  say_table(out, rows);
  return out;
}

}  // namespace bellwether
