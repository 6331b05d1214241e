#include "mpi/columns.hpp"

#include <algorithm>
#include <array>

#include "sparse/halo.hpp"

namespace bellwether::mpi {
namespace {

/// Where the ranks use this share of all columns, each takes them all. PETSc then keeps no lists,
/// which are several times the size of the entries, and has nothing to pack.
constexpr double nearly_all = 0.7;

class ListedHalo final : public Halo {
 public:
  ListedHalo(const NarrowRows& part, const Division& division) {
    // The leaves of each forest lie side by side, so that PETSc receives them in place.
    starts_ = {0, part.own(division) + division.own()};
    const std::array<Count, 2> counts = {part.own(division), part.columns.size() - starts_[1]};
    for (const int side : {0, 1}) {
      plant(forests_[side], division.own(), counts[side],
            [&](Count i) { return division.place(part.columns[starts_[side] + i]); });
    }
  }

  void fill(ConstSpan part, Span wide) const override {
    const auto each_side = [&](const auto phase) {
      for (const int side : {0, 1}) {
        check(phase(forests_[side], MPI_DOUBLE, part.data(), wide.data() + starts_[side],
                    MPI_REPLACE));
      }
    };
    each_side(PetscSFBcastBegin);
    assign(part, wide.subspan(own));
    each_side(PetscSFBcastEnd);
  }

  void fold(ConstSpan wide, Span part, Fold fold) const override {
    assign(wide.subspan(own, part.size()), part);
    for (const int side : {0, 1})
      fold_leaves(forests_[side], wide.data() + starts_[side], part.data(), fold);
  }

 private:
  // For the columns of the lower ranks, and for those of the higher.
  std::array<Count, 2> starts_{};
  std::array<Forest, 2> forests_;
};

class WholeHalo final : public Halo {
 public:
  explicit WholeHalo(const Division& division) {
    Handle<PetscLayout, PetscLayoutDestroy> layout;
    team().meet();
    check(PetscLayoutCreateFromSizes(team().communicator(), static_cast<PetscInt>(division.own()),
                                     static_cast<PetscInt>(division.size()), 1, layout.out()));
    check(PetscSFCreate(team().communicator(), forest_.out()));
    check(PetscSFSetGraphWithPattern(forest_, layout, PETSCSF_PATTERN_ALLGATHER));
  }

  void fill(ConstSpan part, Span wide) const override {
    check(PetscSFBcastBegin(forest_, MPI_DOUBLE, part.data(), wide.data(), MPI_REPLACE));
    check(PetscSFBcastEnd(forest_, MPI_DOUBLE, part.data(), wide.data(), MPI_REPLACE));
  }

  void fold(ConstSpan wide, Span part, Fold fold) const override {
    std::ranges::fill(part, fold == Fold::sum ? 0 : fold == Fold::max ? -infinity : infinity);
    fold_leaves(forest_, wide.data(), part.data(), fold);
  }

 private:
  Forest forest_;
};

/// Shares the offsets and the values.
template <class Renumber>
Matrix renumbered(const Matrix& rows, Count cols, const Renumber& renumber) {
  CsrView view = rows.view();
  const auto owner = std::make_shared<std::pair<Matrix, Buffer<Index>>>(rows, rows.entries());
  std::transform(view.columns, view.columns + view.entries(), owner->second.begin(), renumber);
  view.cols = static_cast<Index>(cols);
  view.columns = owner->second.data();
  view.halo = nullptr;
  return {Matrix::Unchecked{}, view, owner};
}

}  // namespace

ColumnSet::ColumnSet(Count columns)
    : size_(columns / word_bits + 1),
      words_(static_cast<Word*>(std::calloc(size_, sizeof(Word))), std::free) {
  if (!words_) throw std::bad_alloc();
}

void ColumnSet::add(const CsrView& rows) {
  for (Count k = 0; k < rows.entries(); ++k) add(rows.columns[rows.offsets[0] + k]);
}

Array<Index> ColumnSet::seal() {
  Index count = 0;
  for (Count w = 0; w < size_; ++w) {
    if (words_[w].bits == 0) continue;
    words_[w].before = count;
    count += std::popcount(words_[w].bits);
  }
  Buffer<Index> columns;
  columns.reserve(count);
  for (Count w = 0; w < size_; ++w) {
    for (std::uint64_t bits = words_[w].bits; bits != 0; bits &= bits - 1) {
      columns.push_back(static_cast<Index>(w * word_bits + std::countr_zero(bits)));
    }
  }
  return columns;
}

NarrowRows narrow(const Matrix& rows, const Division& division) {
  ColumnSet used(division.size());
  used.add(rows.view());
  const auto first = static_cast<Index>(division.first());
  for (Index i = 0; i < rows.rows(); ++i) used.add(first + i);
  const Array<Index> columns = used.seal();
  const auto mean = static_cast<double>(sum_over_ranks(columns.size())) / rank_count();
  if (mean >= nearly_all * static_cast<double>(division.size())) {
    CsrView all = rows.view();
    all.cols = static_cast<Index>(division.size());
    return {{Matrix::Unchecked{}, all, std::make_shared<Matrix>(rows)},
            consecutive(0, division.size())};
  }
  return {renumbered(rows, columns.size(), [&](Index j) { return used.position(j); }), columns};
}

Matrix with_all_columns(const Matrix& rows, std::span<const Index> columns, Count size) {
  return renumbered(rows, size, [&](Index j) { return columns[j]; });
}

Matrix connect(const NarrowRows& part, const Division& division) {
  std::shared_ptr<Halo> halo;
  if (rank_count() > 1 && on_every_rank(part.columns.size() == division.size())) {
    halo = std::make_shared<WholeHalo>(division);
  } else {
    halo = std::make_shared<ListedHalo>(part, division);
  }
  halo->columns = part.columns;
  halo->own = part.own(division);
  halo->size = division.size();
  halo->entries = sum_over_ranks(part.rows.entries());
  CsrView view = part.rows.view();
  view.halo = halo.get();
  return {Matrix::Unchecked{}, view,
          std::make_shared<std::pair<Matrix, std::shared_ptr<const Halo>>>(part.rows, halo)};
}

Matrix Team::connect(const Matrix& rows) {
  const Division division = Division::as_held(rows.rows());
  return mpi::connect(narrow(rows, division), division);
}

}  // namespace bellwether::mpi
