#include "mpi/links.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "sparse/csr.hpp"

namespace bellwether::mpi {
namespace {

/// PETSc's lists and buffers take several times the size of what they move, so a forest gets at
/// most this many leaves.
constexpr Count leaves_per_round = Count{1} << 17;
/// Texts travel in whole cells of this many bytes.
constexpr Count cell_bytes = 32;

Count cells_for(Count bytes) { return (bytes + cell_bytes - 1) / cell_bytes; }

/// So many bytes, in the widest numbers that PETSc can copy them as.
class ByteType {
 public:
  explicit ByteType(int bytes) {
    const int word = bytes % 8 == 0 ? 8 : bytes % 4 == 0 ? 4 : 1;
    type_ = word == 8 ? MPI_DOUBLE : word == 4 ? MPI_INT : MPI_UNSIGNED_CHAR;
    // PETSc takes a derived type of one number for that number's, and then cannot add with it.
    words_ = bytes / word;
    if (words_ <= 1) return;
    MPI_Type_contiguous(words_, type_, &type_);
    MPI_Type_commit(&type_);
  }
  ~ByteType() {
    if (words_ > 1) MPI_Type_free(&type_);
  }
  ByteType(const ByteType&) = delete;
  ByteType& operator=(const ByteType&) = delete;

  operator MPI_Datatype() const { return type_; }
  [[nodiscard]] int words() const { return words_; }

 private:
  MPI_Datatype type_;
  int words_;
};

}  // namespace

Division Division::even(Count size) {
  Division division;
  for (int rank = 0; rank <= rank_count(); ++rank)
    division.starts_.push_back(part_start(size, rank, rank_count()));
  return division;
}

Division Division::as_held(Count own) {
  Division division;
  division.starts_ = from_each_rank(own);
  division.starts_.push_back(0);
  std::exclusive_scan(division.starts_.begin(), division.starts_.end(), division.starts_.begin(),
                      Count{0});
  return division;
}

PetscSFNode Division::place(Count i) const {
  const auto start = std::ranges::upper_bound(starts_, i) - 1;
  return {static_cast<PetscInt>(start - starts_.begin()), static_cast<PetscInt>(i - *start)};
}

void plant(Forest& forest, Count roots, Count leaves,
           const std::function<PetscSFNode(Count)>& root_of, const PetscInt* positions) {
  to_index(std::max(roots, leaves), "entries on one rank");
  PetscSFNode* nodes = nullptr;
  team().meet();
  check(PetscSFCreate(team().communicator(), forest.out()));
  check(PetscMalloc1(leaves, &nodes));
  for (Count i = 0; i < leaves; ++i) nodes[i] = root_of(i);
  check(PetscSFSetGraph(forest, static_cast<PetscInt>(roots), static_cast<PetscInt>(leaves),
                        const_cast<PetscInt*>(positions), PETSC_USE_POINTER, nodes,
                        PETSC_OWN_POINTER));
  check(PetscSFSetUp(forest));
}

void fold_leaves(const Forest& forest, const double* leaves, double* roots, Fold fold) {
  check(PetscSFReduceBegin(forest, MPI_DOUBLE, leaves, roots, operation_of(fold)));
  check(PetscSFReduceEnd(forest, MPI_DOUBLE, leaves, roots, operation_of(fold)));
}

Links::Links(Count roots, Count leaves, const std::function<PetscSFNode(Count)>& root_of)
    : roots_(roots), nodes_(to_index(leaves, "entries on one rank")) {
  for (Count i = 0; i < leaves; ++i) nodes_[i] = root_of(i);
}

Links::Links(const Division& things, std::span<const Index> numbers)
    : Links(things.own(), std::ssize(numbers), [&](Count i) { return things.place(numbers[i]); }) {}

Links::Links(std::span<const int> destinations) {
  std::vector<Count> counts(rank_count());
  for (const int rank : destinations) ++counts[rank];
  std::vector<Count> next(counts.size());
  team().meet();
  MPI_Exscan(counts.data(), next.data(), rank_count(), MPI_INT64_T, MPI_SUM, team().communicator());
  if (own_rank() == 0) std::ranges::fill(next, 0);
  MPI_Reduce_scatter_block(counts.data(), &roots_, 1, MPI_INT64_T, MPI_SUM, team().communicator());
  *this = Links(roots_, std::ssize(destinations), [&](Count i) {
    return PetscSFNode{destinations[i], static_cast<PetscInt>(next[destinations[i]]++)};
  });
}

template <class Own, class Others>
void Links::in_rounds(const Own& own, const Others& others) const {
  const int rank = own_rank();
  std::vector<PetscInt> leaving;
  for (Count next = 0; on_any_rank(next < std::ssize(nodes_));) {
    for (leaving.clear(); next < std::ssize(nodes_) && std::ssize(leaving) < leaves_per_round;
         ++next) {
      if (nodes_[next].rank == rank) {
        own(next, nodes_[next].index);
      } else {
        leaving.push_back(static_cast<PetscInt>(next));
      }
    }
    if (on_every_rank(leaving.empty())) continue;
    Forest forest;
    plant(
        forest, roots_, std::ssize(leaving), [&](Count i) { return nodes_[leaving[i]]; },
        leaving.data());
    others(forest);
  }
}

void Links::move(const void* from, void* to, std::size_t bytes, bool to_roots) const {
  const ByteType item(static_cast<int>(bytes));
  // PETSc finds an item by the number of its first word.
  to_index(std::max<Count>(roots_, std::ssize(nodes_)) * item.words(), "numbers on one rank");
  const auto copy = [&](std::size_t leaf, std::size_t root) {
    std::memcpy(static_cast<char*>(to) + (to_roots ? root : leaf) * bytes,
                static_cast<const char*>(from) + (to_roots ? leaf : root) * bytes, bytes);
  };
  in_rounds(copy, [&](const Forest& forest) {
    check((to_roots ? PetscSFReduceBegin : PetscSFBcastBegin)(forest, item, from, to, MPI_REPLACE));
    check((to_roots ? PetscSFReduceEnd : PetscSFBcastEnd)(forest, item, from, to, MPI_REPLACE));
  });
}

Buffer<double> Links::add(std::span<const double> leaves) const {
  Buffer<double> sums(roots_, 0.0);
  in_rounds(
      [&](Count leaf, Count root) { sums[root] += leaves[leaf]; },
      [&](const Forest& forest) { fold_leaves(forest, leaves.data(), sums.data(), Fold::sum); });
  return sums;
}

Buffer<Index> consecutive(Count first, Count count) {
  Buffer<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), static_cast<Index>(first));
  return numbers;
}

Vector redivide(const Vector& part, const Division& division, Count width) {
  const Division held = Division::as_held(part.size() / width);
  if (held.size() == 0 || held == division) return part;
  return Links(held, consecutive(division.first(), division.own())).pull(part.data(), width);
}

Matrix redivide(const Matrix& part, const Division& division) {
  if (Division::as_held(part.rows()) == division) return part;
  return fetch_rows(part, consecutive(division.first(), division.own()));
}

std::vector<std::string> redivide(const std::vector<std::string>& part, const Division& division) {
  Count next = sum_before(std::ssize(part));
  std::vector<int> owners(part.size());
  for (int& owner : owners) owner = division.owner(next++);
  return send_texts(part, owners);
}

Matrix fetch_rows(const Matrix& part, std::span<const Index> rows) {
  const CsrView& a = part.view();
  const Division held = Division::as_held(a.rows);
  // An entry is numbered among those of its own rank, so that all of them need not fit an Index.
  Buffer<Count> extents(2 * Count{a.rows});
  for (Count i = 0; i < a.rows; ++i) std::copy_n(a.offsets + i, 2, &extents[2 * i]);
  extents = Links(held, rows).pull(extents.data(), 2);
  Csr fetched{over_ranks(Fold::max, a.cols)};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    fetched.offsets.push_back(fetched.offsets.back() + extents[2 * i + 1] - extents[2 * i]);
  }
  Count row = 0;
  const Links entries(a.entries(), fetched.offsets.back(), [&](Count k) {
    while (fetched.offsets[row + 1] <= k) ++row;
    return PetscSFNode{held.owner(rows[row]),
                       static_cast<PetscInt>(extents[2 * row] + k - fetched.offsets[row])};
  });
  fetched.columns = entries.pull(a.columns);
  fetched.values = entries.pull(a.values);
  return adopt(std::move(fetched));
}

std::vector<std::string> send_texts(std::span<const std::string> texts,
                                    std::span<const int> destinations) {
  Buffer<Count> lengths;
  std::string cells;
  std::vector<int> cell_destinations;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    lengths.push_back(std::ssize(texts[i]));
    cell_destinations.insert(cell_destinations.end(), cells_for(lengths.back()), destinations[i]);
    cells.append(texts[i]).resize(cell_destinations.size() * cell_bytes);
  }
  lengths = Links(destinations).push(lengths.data());
  const Buffer<char> bytes = Links(cell_destinations).push(cells.data(), cell_bytes);
  std::vector<std::string> arrived;
  arrived.reserve(lengths.size());
  for (Count cell = 0; const Count length : lengths) {
    arrived.emplace_back(bytes.data() + cell * cell_bytes, length);
    cell += cells_for(length);
  }
  return arrived;
}

Buffer<double> gather_all(std::span<const double> part) {
  const Division held = Division::as_held(std::ssize(part));
  return Links(held, consecutive(0, to_index(held.size(), "entries"))).pull(part.data());
}

}  // namespace bellwether::mpi
