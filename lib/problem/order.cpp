#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/fail.hpp"
#include "base/job.hpp"
#include "base/parallel.hpp"
#include "problem/log.hpp"

namespace bellwether {
namespace {

using Key = std::uint32_t;
/// A key above a transition's number.
using Record = std::uint64_t;

constexpr int key_bits = 32;
constexpr int digit_bits = 11;
constexpr int digit_values = 1 << digit_bits;
/// Below this many records, comparing them is faster than counting digits.
constexpr Count few_records = 256;

Record make_record(Key key, Count transition) { return Record{key} << key_bits | transition; }
Key key_of(Record record) { return static_cast<Key>(record >> key_bits); }
Index number_of(Record record) { return static_cast<Index>(record & 0xFFFFFFFF); }

/// A point's place on the Z-order curve through a box: its coordinates' bits, interleaved.
class MortonKey {
 public:
  explicit MortonKey(const Bounds& bounds)
      : axes_(std::min(static_cast<int>(bounds.low.size()), key_bits)),
        bits_(std::min(key_bits / axes_, 24)),
        low_(bounds.low) {
    for (int a = 0; a < axes_; ++a) {
      const double scale = ((1 << bits_) - 1) / (bounds.high[a] - bounds.low[a]);
      scales_.push_back(std::isfinite(scale) ? scale : 0);
    }
    for (int byte = 1; byte < 1 << std::min(bits_, 8); ++byte) {
      spread_[byte] = static_cast<Key>(std::uint64_t{spread_[byte / 2]} << axes_ | (byte & 1));
    }
  }

  Key operator()(const double* x) const {
    Key key = 0;
    for (int a = 0; a < axes_; ++a) {
      const auto level = static_cast<Key>(std::max(0.0, (x[a] - low_[a]) * scales_[a]));
      Key spread = 0;
      for (int bit = 0; bit < bits_; bit += 8)
        spread |= spread_[level >> bit & 0xFF] << (bit * axes_);
      key = key << 1 | spread;
    }
    return key << (key_bits - bits_ * axes_);
  }

 private:
  int axes_, bits_;
  std::vector<double> low_, scales_;
  std::array<Key, 256> spread_{};  ///< A byte's bits, `axes_` apart.
};

/// Sorts records that agree in their keys' top digit, and ascend where their keys are equal.
void sort_bucket(std::span<Record> records, Buffer<Record>& spare) {
  if (std::ssize(records) < few_records) return std::sort(records.begin(), records.end());
  const auto digit = [](Record record, int place) {
    return key_of(record) >> (place * digit_bits) & (digit_values - 1);
  };
  std::array<std::array<Index, digit_values>, 2> starts{};
  for (const Record record : records) {
    ++starts[0][digit(record, 0)];
    ++starts[1][digit(record, 1)];
  }
  for (auto& counts : starts) std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), 0);
  spare.resize(records.size());
  for (const Record record : records) spare[starts[0][digit(record, 0)]++] = record;
  for (const Record record : spare) records[starts[1][digit(record, 1)]++] = record;
}

/// Turns sorted records into elements of an Order.
class Grouper {
 public:
  explicit Grouper(const States& starts) : starts_(starts) {}

  void operator()(std::span<Record> records, Index* order, bool hashed = false) const {
    for (std::size_t first = 0, last = 0; first < records.size(); first = last) {
      order[last++] = number_of(records[first]);
      bool equal = true;
      for (; last < records.size() && key_of(records[last]) == key_of(records[first]); ++last) {
        order[last] = ~number_of(records[last]);
        equal = equal && same(records[first], records[last]);
      }
      if (!equal) separate(records.subspan(first, last - first), order + first, hashed);
    }
  }

 private:
  [[nodiscard]] std::span<const double> point(Record record) const {
    return {starts_.point(number_of(record)), static_cast<std::size_t>(starts_.dimension)};
  }

  [[nodiscard]] bool same(Record a, Record b) const {
    return starts_.ids != nullptr || std::equal(point(a).begin(), point(a).end(), point(b).begin());
  }

  /// Orders different points of one key by a hash, and those of one hash by their coordinates.
  void separate(std::span<Record> records, Index* order, bool hashed) const {
    if (!hashed) {
      for (Record& record : records) {
        std::uint64_t hash = 0;
        // Adding zero turns -0 into 0, which it equals.
        for (const double x : point(record)) {
          hash = (std::rotl(hash, 29) ^ std::bit_cast<std::uint64_t>(x + 0.0)) * 0x9E3779B97F4A7C15;
        }
        record = make_record(key_of(hash), number_of(record));
      }
      std::sort(records.begin(), records.end());
      return (*this)(records, order, true);
    }
    std::stable_sort(records.begin(), records.end(), [&](Record a, Record b) {
      return std::lexicographical_compare(point(a).begin(), point(a).end(), point(b).begin(),
                                          point(b).end());
    });
    for (std::size_t k = 0; k < records.size(); ++k) {
      const Index number = number_of(records[k]);
      order[k] = k > 0 && same(records[k - 1], records[k]) ? ~number : number;
    }
  }

  States starts_;
};

/// A radix sort: one threaded pass on the top digit, and then each bucket within a cache.
template <class KeyAt>
Order order_by_key(const States& starts, const KeyAt& key_at) {
  const Count count = starts.count;
  const int parts = threads_for(4 * count);
  // Few records are not worth many buckets. The buckets' own sort covers the low two digits.
  const int top_shift = count < few_records ? key_bits : key_bits - digit_bits + 1;
  const Count buckets = Count{1} << (key_bits - top_shift);
  const auto each_of_part = [&](const auto& body) {
    parallel_tasks(parts, parts, [&](Count part) {
      const Count end = part_start(count, part + 1, parts);
      for (Count i = part_start(count, part, parts); i < end; ++i) body(part * buckets, i);
    });
  };

  // The keys wait in the array that will hold the order.
  Buffer<Index> order(count);
  const auto bucket_of = [&](Count i) { return Record{static_cast<Key>(order[i])} >> top_shift; };
  std::vector<Count> cursors(parts * buckets);
  each_of_part([&](Count base, Count i) {
    order[i] = static_cast<Index>(key_at(i));
    ++cursors[base + bucket_of(i)];
  });
  std::vector<Count> bucket_starts(buckets + 1, count);
  for (Count bucket = 0, placed = 0; bucket < buckets; ++bucket) {
    bucket_starts[bucket] = placed;
    for (int part = 0; part < parts; ++part)
      placed += std::exchange(cursors[part * buckets + bucket], placed);
  }
  checkpoint("ordering the log");
  Buffer<Record> records(count);
  each_of_part([&](Count base, Count i) {
    records[cursors[base + bucket_of(i)]++] = make_record(static_cast<Key>(order[i]), i);
  });

  const Grouper group(starts);
  const Count tasks = std::min<Count>(buckets, Count{16} * parts);
  parallel_tasks(tasks, parts, [&](Count task) {
    checkpoint("ordering the log");
    Buffer<Record> spare;
    for (Count b = part_start(buckets, task, tasks); b < part_start(buckets, task + 1, tasks);
         ++b) {
      const std::span<Record> bucket(records.data() + bucket_starts[b],
                                     records.data() + bucket_starts[b + 1]);
      sort_bucket(bucket, spare);
      group(bucket, order.data() + bucket_starts[b]);
    }
  });
  return order;
}

/// Whether transition `next` starts where transition `previous` ended. A point may have been
/// stored once in single precision.
bool joins(const Log& log, Count previous, Count next) {
  const double tolerance = log.discrete ? 0 : 2 * std::numeric_limits<float>::epsilon();
  for (int a = 0; a < log.dimension; ++a) {
    const double from = log.next_states[previous * log.dimension + a];
    if (std::abs(log.states[next * log.dimension + a] - from) > tolerance * std::abs(from))
      return false;
  }
  return true;
}

}  // namespace

Order order_by_start(const States& starts, const Bounds& bounds, Index ids) {
  require_memory(12.0 * starts.count, "ordering the log");
  if (starts.ids != nullptr) {
    const int shift = std::countl_zero(static_cast<Key>(ids));
    return order_by_key(starts, [&](Count i) { return static_cast<Key>(starts.ids[i]) << shift; });
  }
  const MortonKey key(bounds);
  return order_by_key(starts, [&](Count i) { return key(starts.point(i)); });
}

Order order_by_time(const Log& log) {
  Buffer<Index> order(log.size());
  std::iota(order.begin(), order.end(), 0);
  const Vector& episodes = log.episodes;
  if (std::any_of(episodes.begin(), episodes.end(), [](double id) { return std::isnan(id); })) {
    fail("the log has an episode whose number is NaN. Number every episode.");
  }
  if (!std::is_sorted(episodes.begin(), episodes.end())) {
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return episodes[a] < episodes[b]; });
  }
  const auto flagged = [](const Array<std::uint8_t>& flags, Index i) {
    return !flags.empty() && flags[i] != 0;
  };
  Count joined = 0;
  Count broken = 0;
  for (Count k = 1; k < log.size(); ++k) {
    const Index previous = transition_of(order[k - 1]);
    if (flagged(log.terminated, previous) || flagged(log.truncated, previous) ||
        (!episodes.empty() && episodes[previous] != episodes[order[k]])) {
      continue;
    }
    if (joins(log, previous, order[k])) {
      order[k] = ~order[k];
      ++joined;
    } else {
      ++broken;
    }
  }
  if (broken > joined) {
    fail(
        "eligibility traces need episodes in the order of time, but {} of {} transitions do not "
        "start where the one before them ended. Sort the log, number its episodes, or leave "
        "lambda out.",
        broken, broken + joined);
  }
  return order;
}

}  // namespace bellwether
