#include "cli/destinations.hpp"
#include "cli/flags.hpp"
#include "cli/load.hpp"
#include "cli/results.hpp"

namespace bellwether::cli {
namespace {

struct AnalyzeFlags {
  SystemFlags system{};
  AnalyzeOptions options{};
  EigenvalueOptions listing{.count = 0};
  std::string report{};
};

Outcome run_analyze(AnalyzeFlags flags, Session& session) {
  if (flags.listing.count > 0) session.engine.require("--eigenvalues");
  if (!flags.report.empty()) session.engine.require("--report");
  check_destinations({{"--report", flags.report, Output::text}}, flags.system.problem.paths());
  const Loaded loaded = load_system(flags.system, session);
  flags.options.execution = flags.listing.execution = session.execution;
  const Analysis analysis = timed(session.seconds.compute, [&] {
    return session.engine.analyze(loaded.system, flags.options);
  });
  Outcome outcome = outcome_of(analysis, loaded);
  ReportOptions page{.execution = session.execution};
  try {
    if (flags.listing.count > 0) {
      page.eigenvalues =
          timed(session.seconds.compute, [&] { return eigenvalues(loaded.system, flags.listing); });
      add_eigenvalues(outcome, page.eigenvalues);
    }
  } catch (const Cancelled&) {
    outcome.json["cancelled"] = true;
    outcome.report.emplace_back("The search for eigenvalues was interrupted.");
  }
  if (!flags.report.empty() && !analysis.cancelled) {
    save_report(flags.report, html_report(analysis, loaded.system, loaded.subject, page), outcome);
  }
  add_subject(outcome, loaded.subject, session.engine.notes());
  return outcome;
}

}  // namespace

Action define_analyze(CLI::App& app) {
  const auto flags = std::make_shared<AnalyzeFlags>();
  add_system_flags(app, flags->system);
  app.option_defaults()->group("Analysis");
  add_effort_flags(app, flags->options.budget, flags->options.dense_limit);
  add_number(app, "--tol", flags->options.tolerance,
             "How close the bounds on the largest rate should be (default: 0.02)");
  add_word(app, "--filter", flags->options.filter,
           "The probe's filter. rational factors A, iterative solves with it, and polynomial only "
           "sweeps");
  auto* count = add_number(app, "--eigenvalues", flags->listing.count,
                           "List this many eigenvalues, with residuals and conditions");
  add_word(app, "--which", flags->listing.which, "Which ones to list (default: largest)")
      ->needs(count);
  add_path(app, "--report", flags->report, "Write a page with plots, as .html");
  return [flags](Session& session) { return run_analyze(*flags, session); };
}

}  // namespace bellwether::cli
