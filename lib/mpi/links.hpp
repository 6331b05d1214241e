#pragma once

// Moving entries between ranks, by PETSc's star forests.

#include <petscsf.h>

#include <functional>
#include <string>

#include "base/memory.hpp"
#include "mpi/petsc.hpp"
#include "mpi/team.hpp"

namespace bellwether::mpi {

/// Which rank holds which of some consecutive things.
class Division {
 public:
  [[nodiscard]] static Division even(Count size);
  /// The one in which this rank holds `own` things.
  [[nodiscard]] static Division as_held(Count own);

  [[nodiscard]] Count size() const { return starts_.back(); }
  [[nodiscard]] Count first() const { return starts_[own_rank()]; }
  [[nodiscard]] Count own() const { return starts_[own_rank() + 1] - first(); }
  /// The rank that holds thing i, and its place there.
  [[nodiscard]] PetscSFNode place(Count i) const;
  [[nodiscard]] int owner(Count i) const { return static_cast<int>(place(i).rank); }

  bool operator==(const Division& other) const = default;

 private:
  std::vector<Count> starts_;
};

using Forest = Handle<PetscSF, PetscSFDestroy>;

/// Ties `leaves` of this rank to the roots that `root_of` gives. `positions`, if any, says where
/// each leaf is, and must outlive the forest.
void plant(Forest& forest, Count roots, Count leaves,
           const std::function<PetscSFNode(Count)>& root_of, const PetscInt* positions = nullptr);

/// Folds each leaf into its root.
void fold_leaves(const Forest& forest, const double* leaves, double* roots, Fold fold);

/// Ties each of this rank's items, the leaves, to a root on some rank. An item is `width` elements.
class Links {
 public:
  Links(Count roots, Count leaves, const std::function<PetscSFNode(Count)>& root_of);
  /// To the things with these numbers.
  Links(const Division& things, std::span<const Index> numbers);
  /// Each to a new root on its destination. Roots are in the order of the ranks and their leaves.
  explicit Links(std::span<const int> destinations);

  [[nodiscard]] Count roots() const { return roots_; }

  /// Each leaf's root.
  template <class T>
  [[nodiscard]] Buffer<T> pull(const T* roots, Count width = 1) const {
    Buffer<T> leaves(std::ssize(nodes_) * width);
    move(roots, leaves.data(), sizeof(T) * width, false);
    return leaves;
  }
  /// Each root's leaf. Every root must have one, or several that are equal.
  template <class T>
  [[nodiscard]] Buffer<T> push(const T* leaves, Count width = 1) const {
    Buffer<T> roots(roots_ * width);
    move(leaves, roots.data(), sizeof(T) * width, true);
    return roots;
  }
  /// The sum of each root's leaves.
  [[nodiscard]] Buffer<double> add(std::span<const double> leaves) const;

 private:
  /// Calls `own(leaf, root)` for the roots on this rank, and `others(forest)` for the rest.
  template <class Own, class Others>
  void in_rounds(const Own& own, const Others& others) const;
  void move(const void* from, void* to, std::size_t bytes, bool to_roots) const;

  Count roots_ = 0;
  Buffer<PetscSFNode> nodes_;  ///< Each leaf's root.
};

/// The numbers from `first` on.
[[nodiscard]] Buffer<Index> consecutive(Count first, Count count);

/// A vector in parts, divided anew. An item is `width` elements. An empty one stays empty.
[[nodiscard]] Vector redivide(const Vector& part, const Division& division, Count width = 1);
[[nodiscard]] Matrix redivide(const Matrix& part, const Division& division);
[[nodiscard]] std::vector<std::string> redivide(const std::vector<std::string>& part,
                                                const Division& division);

/// These rows of a matrix in parts.
[[nodiscard]] Matrix fetch_rows(const Matrix& part, std::span<const Index> rows);

[[nodiscard]] std::vector<std::string> send_texts(std::span<const std::string> texts,
                                                  std::span<const int> destinations);

/// All of a short vector in parts.
[[nodiscard]] Buffer<double> gather_all(std::span<const double> part);

}  // namespace bellwether::mpi
