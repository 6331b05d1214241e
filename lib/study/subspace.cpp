#include "study/subspace.hpp"

#include <algorithm>

#include "sparse/lapack.hpp"

namespace bellwether {
namespace {

/// More solutions than this add no digits.
constexpr double most_solutions = 24;
/// What is left of a vector below this share of its norm is rounding.
constexpr double independent_share = 1e-13;

/// The coordinates of x in an orthonormal basis, which grows by one vector unless it holds x.
std::vector<double> extend_basis(std::vector<Buffer<double>>& basis, Buffer<double> x) {
  const double length = norm(x);
  std::vector<double> coordinates(basis.size());
  for (int pass = 0; pass < 2; ++pass) {
    for (std::size_t j = 0; j < basis.size(); ++j) {
      const double part = dot(basis[j], x);
      add_scaled(-part, basis[j], x);
      coordinates[j] += part;
    }
  }
  if (const double rest = normalize(x); rest > independent_share * length) {
    coordinates.push_back(rest);
    basis.push_back(std::move(x));
  }
  return coordinates;
}

}  // namespace

SolutionSubspace::SolutionSubspace(const Path& path, Buffer<double> weights)
    : path_(path),
      weights_(std::move(weights)),
      // Each solution takes three vectors, and together they may take an eighth of the memory.
      capacity_(static_cast<std::size_t>(
          std::min(most_solutions, memory_limit() / 8 / (24.0 * path.size())))) {
  rhs_ = {add_image(copy_of(path.at(0).rhs())), add_image(copy_of(path.at(1).rhs()))};
}

SolutionSubspace::Coordinates SolutionSubspace::add_image(Buffer<double> x) {
  each_index(path_.size(), [&](Count i) { x[i] *= weights_[i]; });
  return extend_basis(images_, std::move(x));
}

void SolutionSubspace::add(ConstSpan w) {
  if (solutions_.size() >= capacity_) return;
  if (extend_basis(solutions_, copy_of(w)).size() == products_.size()) return;
  const Buffer<double>& fresh = solutions_.back();
  products_.push_back({add_image(path_.apply(0, fresh)), add_image(path_.apply(1, fresh))});
}

Buffer<double> SolutionSubspace::best_at(double beta) const {
  Buffer<double> w = zeros(path_.size());
  if (products_.empty()) return w;
  const auto columns = static_cast<lapack_int>(products_.size());
  const auto rows = std::max(static_cast<lapack_int>(images_.size()), columns);
  const auto append = [&](const Ends& ends, std::vector<double>& to) {
    to.resize(to.size() + rows);
    const Span column = Span(to).last(rows);
    add_scaled(1 - beta, ends.td, column.first(ends.td.size()));
    add_scaled(beta, ends.rg, column.first(ends.rg.size()));
  };
  std::vector<double> a, b;
  for (const Ends& product : products_) append(product, a);
  append(rhs_, b);

  const lapack_int one = 1;
  const lapack_int work_size = 2 * rows;
  std::vector<double> work(work_size);
  lapack_int info = 0;
  const OneThread alone;
  LAPACK_dgels("N", &rows, &columns, &one, a.data(), &rows, b.data(), &rows, work.data(),
               &work_size, &info);
  for (lapack_int j = 0; j < columns && info == 0; ++j) add_scaled(-b[j], solutions_[j], w);
  return w;
}

}  // namespace bellwether
