// TD(0), and TD(lambda) with sparse eligibility traces.

#include "system/rule.hpp"

namespace bellwether {
namespace {

/// An entry leaves the trace when it falls below this part of the largest value that its feature
/// has had since it entered. Features of very different sizes are thus cut alike.
constexpr double trace_cut = 1e-6;

/// z <- decay z + phi, from zero at the start of each episode.
class Trace {
 public:
  explicit Trace(double decay) : decay_(decay) {}

  CsrView operator()(const RowBlock& block, Csr& psi) {
    psi.clear();
    psi.cols = block.phi.cols;
    for (Index i = 0; i < block.phi.rows; ++i) {
      if (block.follows[i] == 0) trace_.clear();
      step(block.phi, i);
      const Count first = psi.offsets.back();
      psi.columns.resize(first + trace_.size());
      psi.values.resize(first + trace_.size());
      for (std::size_t k = 0; k < trace_.size(); ++k) {
        psi.columns[first + k] = trace_[k].column;
        psi.values[first + k] = trace_[k].value;
      }
      psi.end_row();
    }
    return psi.view();
  }

 private:
  struct Mark {
    Index column;
    double value;
    double floor;
  };

  void step(const CsrView& phi, Index row) {
    next_.resize(trace_.size() + (phi.offsets[row + 1] - phi.offsets[row]));
    Mark* out = next_.data();
    const auto keep = [&](const Mark& mark) {
      *out = mark;
      out += std::abs(mark.value) > mark.floor ? 1 : 0;
    };
    const Mark* old = trace_.data();
    const Mark* const end = old + trace_.size();
    for (Count k = phi.offsets[row]; k < phi.offsets[row + 1]; ++k) {
      for (; old < end && old->column < phi.columns[k]; ++old)
        keep({old->column, decay_ * old->value, old->floor});
      Mark mark{phi.columns[k], phi.values[k], trace_cut * std::abs(phi.values[k])};
      if (old < end && old->column == mark.column) {
        mark.value += decay_ * old->value;
        mark.floor = std::max(mark.floor, old->floor);
        ++old;
      }
      keep(mark);
    }
    for (; old < end; ++old) keep({old->column, decay_ * old->value, old->floor});
    next_.resize(out - next_.data());
    trace_.swap(next_);
  }

  double decay_;
  Buffer<Mark> trace_, next_;
};

Rule td_rule(const Problem& problem, const Method& method, double gamma) {
  const double decay = gamma * method.lambda.value_or(0);
  if (decay == 0) return h2_rule(0, gamma);
  return {.psi = Trace(decay), .source = problem.parts().data->episodes()};
}

const Registry<MethodKind> td_kind(
    {{"td", "td", "TD(lambda), whose fixed point is LSTD: psi = phi, or its trace"},
     "TD",
     Parameter::lambda,
     td_rule});

}  // namespace
}  // namespace bellwether
