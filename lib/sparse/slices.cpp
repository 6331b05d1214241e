#include "sparse/slices.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>

#include "base/parallel.hpp"

namespace bellwether {
namespace {

/// With fewer lanes in use, a diagonal or a gather costs more than its entries would as strays.
constexpr int min_diagonal_lanes = 3;
constexpr int min_gather_lanes = 3;

/// Sorts one slice's entries into diagonals, gathers and strays.
class SliceSplitter {
 public:
  SliceSplitter(const CsrView& a, bool random) : a_(a), random_(random) {}

  /// Calls `diagonal(first column, entries)` and then `gather(entries)` with an entry of A or -1
  /// for each lane, and `stray(lane, entry)` for the rest.
  template <class Diagonal, class Gather, class Stray>
  void split(Index first, const Diagonal& diagonal, const Gather& gather, const Stray& stray) {
    for (int lane = 0; lane < lanes; ++lane) {
      const bool inside = lane < a_.rows - first;
      next_[lane] = inside ? a_.offsets[first + lane] : 0;
      end_[lane] = inside ? a_.offsets[first + lane + 1] : 0;
      rest_sizes_[lane] = 0;
      if (std::ssize(rest_[lane]) < end_[lane] - next_[lane])
        rest_[lane].resize(end_[lane] - next_[lane]);
    }
    if (is_stencil()) {
      while (next_[0] < end_[0]) {
        diagonal(a_.columns[next_[0]], next_);
        for (Count& k : next_) ++k;
      }
      return;
    }
    random_ ? take_main_diagonal(first, diagonal) : find_diagonals(diagonal);
    std::size_t taken = 0;
    for (;; ++taken) {
      Entries entries{};
      for (int lane = 0; lane < lanes; ++lane) {
        entries[lane] = taken < rest_sizes_[lane] ? rest_[lane][taken] : -1;
      }
      if (lanes - std::count(entries.begin(), entries.end(), -1) < min_gather_lanes) break;
      gather(entries);
    }
    for (int lane = 0; lane < lanes; ++lane) {
      for (std::size_t k = taken; k < rest_sizes_[lane]; ++k) stray(lane, rest_[lane][k]);
    }
  }

  using Entries = std::array<Count, lanes>;

 private:
  /// Whether every row is the one before it, moved right by one.
  [[nodiscard]] bool is_stencil() const {
    const Count length = end_[0] - next_[0];
    for (int lane = 1; lane < lanes; ++lane) {
      if (end_[lane] - next_[lane] != length) return false;
    }
    const Index* columns = a_.columns + next_[0];
    Index mismatch = 0;
    for (Count k = 0; k < (lanes - 1) * length; ++k) {
      mismatch |= columns[k + length] - columns[k] - 1;
    }
    return mismatch == 0;
  }

  template <class Diagonal>
  void take_main_diagonal(Index first, const Diagonal& diagonal) {
    Entries entries{};
    for (int lane = 0; lane < lanes; ++lane) {
      // Without branches, since the diagonal's place in a row is as random as the columns.
      Count found = -1;
      std::size_t others = 0;
      for (Count k = next_[lane]; k < end_[lane]; ++k) {
        const auto off = static_cast<Count>(a_.columns[k] - lane != first);
        rest_[lane][others] = k;
        others += off;
        found += (k + 1) * (1 - off);
      }
      entries[lane] = found;
      rest_sizes_[lane] = others;
    }
    diagonal(first, entries);
  }

  /// Merges the rows by their entries' offsets from the diagonal.
  template <class Diagonal>
  void find_diagonals(const Diagonal& diagonal) {
    constexpr Index exhausted = std::numeric_limits<Index>::max();
    const auto head_of = [&](int lane) {
      return next_[lane] < end_[lane] ? a_.columns[next_[lane]] - lane : exhausted;
    };
    std::array<Index, lanes> heads{};
    for (int lane = 0; lane < lanes; ++lane) heads[lane] = head_of(lane);
    while (true) {
      Index least = exhausted;
      for (const Index head : heads) least = std::min(least, head);
      if (least == exhausted) return;
      unsigned matches = 0;
      for (int lane = 0; lane < lanes; ++lane) matches |= (heads[lane] == least ? 1U : 0U) << lane;
      Entries entries{};
      entries.fill(-1);
      int used = 0;
      for (unsigned left = matches; left != 0; left &= left - 1, ++used) {
        const int lane = std::countr_zero(left);
        entries[lane] = next_[lane]++;
        heads[lane] = head_of(lane);
      }
      if (used >= min_diagonal_lanes) {
        diagonal(least, entries);
        continue;
      }
      for (unsigned left = matches; left != 0; left &= left - 1) {
        const int lane = std::countr_zero(left);
        rest_[lane][rest_sizes_[lane]++] = entries[lane];
      }
    }
  }

  const CsrView& a_;
  bool random_;
  Entries next_{}, end_{};
  /// Each lane's entries that are on no diagonal.
  std::array<std::vector<Count>, lanes> rest_;
  std::array<std::size_t, lanes> rest_sizes_{};
};

}  // namespace

Slices::Slices(const CsrView& a, Index rows_per_chunk, bool random)
    : chunk_rows(rows_per_chunk),
      headers((Count{a.rows} + lanes - 1) / lanes),
      starts((Count{a.rows} + chunk_rows - 1) / chunk_rows + 1, Start{}) {
  const auto each_chunk = [&](const auto& body) {
    parallel_ranges(chunks(), a.entries(), [&](Count begin, Count end) {
      SliceSplitter splitter(a, random);
      for (Count c = begin; c < end; ++c) {
        body(splitter, c, c * chunk_rows, std::min<Count>((c + 1) * chunk_rows, a.rows));
      }
    });
  };
  using Entries = SliceSplitter::Entries;
  const auto is_constant = [&](const Entries& entries) {
    return std::ranges::all_of(
        entries, [&](Count k) { return k >= 0 && a.values[k] == a.values[entries[0]]; });
  };

  each_chunk([&](SliceSplitter& splitter, Count c, Count begin, Count end) {
    Start size{};
    for (Count first = begin; first < end; first += lanes) {
      Header header{};
      splitter.split(
          static_cast<Index>(first),
          [&](Index, const Entries& entries) {
            ++(is_constant(entries) ? header.constants : header.diagonals);
          },
          [&](const Entries&) { ++header.gathers; }, [&](int, Count) { ++size.strays; });
      headers[first / lanes] = header;
      size.constants += header.constants;
      size.indices += header.diagonals + Count{lanes} * header.gathers;
      size.values += Count{lanes} * (header.diagonals + header.gathers);
    }
    starts[c + 1] = size;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin(), [](Start x, Start y) {
    return Start{x.constants + y.constants, x.indices + y.indices, x.values + y.values,
                 x.strays + y.strays};
  });
  indices.resize(starts.back().indices + stream_lookahead);
  std::fill(indices.end() - stream_lookahead, indices.end(), 0);
  values.resize(starts.back().values + stream_lookahead);
  constants.resize(starts.back().constants);
  strays.resize(starts.back().strays);

  each_chunk([&](SliceSplitter& splitter, Count c, Count begin, Count end) {
    Constant* constant = constants.data() + starts[c].constants;
    Index* index = indices.data() + starts[c].indices;
    double* value = values.data() + starts[c].values;
    const auto push_values = [&](const Entries& entries) {
      for (const Count k : entries) *value++ = k < 0 ? 0.0 : a.values[k];
    };
    Stray* stray = strays.data() + starts[c].strays;
    for (Count first = begin; first < end; first += lanes) {
      splitter.split(
          static_cast<Index>(first),
          [&](Index column, const Entries& entries) {
            if (is_constant(entries)) {
              *constant++ = {column, a.values[entries[0]]};
              return;
            }
            *index++ = column;
            push_values(entries);
          },
          [&](const Entries& entries) {
            for (const Count k : entries)
              *index++ = k < 0 ? static_cast<Index>(first) : a.columns[k];
            push_values(entries);
          },
          [&](int lane, Count k) {
            *stray++ = {static_cast<Index>(first + lane), a.columns[k], a.values[k]};
          });
    }
  });
}

double Slices::bytes() const {
  return static_cast<double>(headers.size() * sizeof(Header) + constants.size() * sizeof(Constant) +
                             indices.size() * sizeof(Index) + values.size() * sizeof(double) +
                             strays.size() * sizeof(Stray));
}

}  // namespace bellwether
