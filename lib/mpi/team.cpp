#include "mpi/team.hpp"

#include <cstdlib>
#include <utility>

#include "base/fail.hpp"
#include "base/job.hpp"
#include "mpi/links.hpp"

namespace bellwether::mpi {
namespace {

/// Marks what all ranks of a team throw at once.
struct Shared {
  const Team* among;
};

template <class Exception>
struct SharedAs : Exception, Shared {
  SharedAs(const Exception& cause, const Team* team) : Exception(cause), Shared{team} {}
};

}  // namespace

Team::Team(MPI_Comm communicator) {
  if (PetscInitializeCalled == PETSC_FALSE) {
    fail("PETSc is not running. Call PetscInitialize first, and PetscFinalize last.");
  }
  MPI_Comm_dup(communicator, &communicator_);
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &count_);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_size(machine, &neighbours_);
  MPI_Comm_free(&machine);
}

Team::~Team() {
  if (PetscFinalizeCalled == PETSC_FALSE) MPI_Comm_free(&communicator_);
}

void Team::meet(std::optional<std::string> failure) {
  // A failure, from the lowest rank that has one, goes before a cancellation.
  const bool cancelled = std::exchange(cancelled_, false);
  int news = failure ? rank_ : cancelled ? count_ : count_ + 1;
  MPI_Allreduce(MPI_IN_PLACE, &news, 1, MPI_INT, MPI_MIN, communicator_);
  if (news > count_) return;
  if (news == count_) throw SharedAs(Cancelled(), this);
  std::string message = std::move(failure).value_or("");
  auto length = static_cast<int>(message.size());
  MPI_Bcast(&length, 1, MPI_INT, news, communicator_);
  message.resize(length);
  MPI_Bcast(message.data(), length, MPI_CHAR, news, communicator_);
  throw SharedAs(Error(message), this);
}

void Team::together(const std::function<void()>& work) {
  std::optional<std::string> failure;
  try {
    work();
    // It is too late to stop.
    cancelled_ = false;
  } catch (const Stranded&) {
    throw;
  } catch (const std::bad_alloc&) {
    failure = fmt::format("the part of rank {} does not fit in memory. Use more nodes.", rank_);
  } catch (const std::exception& error) {
    const auto* shared = dynamic_cast<const Shared*>(&error);
    if (shared != nullptr && shared->among == this) throw;
    cancelled_ = dynamic_cast<const Cancelled*>(&error) != nullptr;
    if (!cancelled_) failure = error.what();
  } catch (...) {
    failure = fmt::format("a callback on rank {} threw something other than an exception.", rank_);
  }
  meet(std::move(failure));
}

void Team::reduce(std::span<double> values, Fold fold) {
  meet();
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                operation_of(fold), communicator_);
}

std::vector<Count> Team::gather(Count own) {
  std::vector<Count> all(count_);
  meet();
  MPI_Allgather(&own, 1, MPI_INT64_T, all.data(), 1, MPI_INT64_T, communicator_);
  return all;
}

std::vector<std::string> Team::deliver(std::span<const std::string> texts,
                                       std::span<const int> destinations) {
  return send_texts(texts, destinations);
}

MPI_Op operation_of(Fold fold) {
  return fold == Fold::sum ? MPI_SUM : fold == Fold::max ? MPI_MAX : MPI_MIN;
}

void enter(const Cluster& cluster, const Execution& execution, const std::function<void()>& work) {
  Team& members = cluster.team();
  const QuietErrors quiet;
  const RanksScope scope(&members);
  std::exception_ptr thrown;
  // All ranks must stop at the same place, so one that is told to goes on to the next meeting.
  const auto progress = [&](const Progress& state) {
    try {
      if (execution.progress && !execution.progress(state)) members.cancel();
    } catch (...) {
      if (!thrown) thrown = std::current_exception();
      members.cancel();
    }
    return true;
  };
  const bool told = execution.threads != 0 || std::getenv("OMP_NUM_THREADS") != nullptr;
  const Execution deferring{told ? execution.threads : 1, progress};
  members.together([&] {
    const Job job(deferring);
    work();
    if (thrown) std::rethrow_exception(thrown);
  });
}

Cluster::Cluster(MPI_Comm communicator) : team_(std::make_shared<Team>(communicator)) {}

int Cluster::rank() const { return team_->rank(); }

int Cluster::size() const { return team_->count(); }

void Cluster::together(const std::function<void()>& work) const { team_->together(work); }

Count Cluster::sum(Count own) const {
  return result_of(*this, {}, [&] { return sum_over_ranks(own); });
}

Vector Cluster::gather(const Vector& part) const {
  return result_of(*this, {}, [&] { return Vector(gather_all(part)); });
}

}  // namespace bellwether::mpi
