#include "cluster/ranks.hpp"

#include <mpi.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <new>
#include <optional>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "core/base/support.hpp"

namespace quire::detail::clustering {

/// What the ranks agree on at each step, by taking the highest of each number. A lowest one is counted down from
/// INT_MAX.
struct Ballot {
  Votes votes{};
  std::int64_t highest_call = 0;
  std::int64_t lowest_call = 0;
  std::int64_t failed_rank = 0;
  std::int64_t absent_rank = 0;
};

namespace {

void start_ballot(Ballot& ballot, MPI_Comm comm, MPI_Request& request) noexcept {
  MPI_Iallreduce(MPI_IN_PLACE, &ballot, sizeof(Ballot) / sizeof(std::int64_t), MPI_INT64_T, MPI_MAX, comm, &request);
}

bool is_done(MPI_Request& request) noexcept {
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

/// Yields, because there may be more ranks than cores.
void wait_for(MPI_Request& request) noexcept {
  while (!is_done(request)) std::this_thread::yield();
}

std::string_view name_of(std::int64_t call) {
  constexpr std::array<std::string_view, 8> names{"create", "exchange", "balance", "sum",
                                                  "count",  "checksum", "save",    "load"};
  return names[static_cast<std::size_t>(call)];
}

}  // namespace

struct Communicator {
  /// Casts a last ballot, which ends the others' next step with an error, and does not wait for it.
  void leave() noexcept {
    if (closed) return;
    closed = Error(ErrorCode::failed, "MPI has been finalised. Destroy the cluster first");
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    last_ballot.absent_rank = INT_MAX - rank;
    start_ballot(last_ballot, comm, leaving);
  }

  MPI_Comm comm = MPI_COMM_NULL;
  /// Why no more steps can be taken.
  std::optional<Error> closed;
  Ballot last_ballot;
  MPI_Request leaving = MPI_REQUEST_NULL;
};

namespace {

/// A communicator outlives its cluster, until the others have seen it leave.
std::vector<std::shared_ptr<Communicator>>& open_communicators() {
  // Never destroyed, since a program may finalise MPI from an exit handler of its own.
  static auto* const open = new std::vector<std::shared_ptr<Communicator>>();
  return *open;
}

/// MPI_Finalize calls this first.
int close_communicators(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
  for (const auto& open : open_communicators()) open->leave();
  for (const auto& open : std::exchange(open_communicators(), {})) {
    wait_for(open->leaving);
    MPI_Comm_free(&open->comm);
  }
  return MPI_SUCCESS;
}

bool is_finalised() noexcept {
  int finalised = 0;
  MPI_Finalized(&finalised);
  return finalised != 0;
}

bool start_mpi() {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0) {
#if defined(OPEN_MPI) && !defined(_WIN32)
    // Otherwise a program that runs without mpirun starts a daemon, and needs ssh to be installed.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
#endif
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    std::atexit([] {
      if (!is_finalised()) MPI_Finalize();
    });
  }
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_communicators, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  return true;
}

MPI_Op operation_of(Reduction how) noexcept { return how == Reduction::sum ? MPI_SUM : MPI_MAX; }

}  // namespace

Result<void> without_exceptions(FunctionRef<Result<void>()> job) {
#ifdef __cpp_exceptions
  try {
    return job();
  } catch (const std::bad_alloc&) {
    return Error(ErrorCode::out_of_memory, "there is not enough memory. Use more ranks, or call balance");
  } catch (const std::exception& thrown) {
    return Error(ErrorCode::failed, text("an exception was thrown: ", thrown.what()));
  } catch (...) {
    return Error(ErrorCode::failed, "an exception was thrown");
  }
#else
  return job();
#endif
}

Result<Ranks> Ranks::join(std::size_t max_message_bytes) {
  if (is_finalised()) return Error(ErrorCode::failed, "MPI has been finalised. Create the cluster before that");
  [[maybe_unused]] static const bool started = start_mpi();
  std::erase_if(open_communicators(), [](const std::shared_ptr<Communicator>& open) {
    if (open.use_count() != 1 || !is_done(open->leaving)) return false;
    MPI_Comm_free(&open->comm);
    return true;
  });
  auto communicator = open_communicators().emplace_back(std::make_shared<Communicator>());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_idup(MPI_COMM_WORLD, &communicator->comm, &request);
  wait_for(request);
  MPI_Comm_set_errhandler(communicator->comm, MPI_ERRORS_ARE_FATAL);
  return Ranks(std::move(communicator), max_message_bytes);
}

Ranks::Ranks(std::shared_ptr<Communicator> communicator, std::size_t max_message_bytes) noexcept
    : communicator_(std::move(communicator)),
      max_message_bytes_(std::clamp<std::size_t>(max_message_bytes, 1, INT_MAX)) {
  MPI_Comm_rank(communicator_->comm, &rank_);
  MPI_Comm_size(communicator_->comm, &size_);
}

Ranks::~Ranks() {
  if (communicator_) communicator_->leave();
}

Result<Votes> Ranks::vote(FunctionRef<Result<void>(Votes&)> work) {
  if (communicator_->closed) return *communicator_->closed;
  Ballot ballot;
  const Result<void> done = without_exceptions([&] { return work(ballot.votes); });
  ballot.highest_call = static_cast<std::int64_t>(call_);
  ballot.lowest_call = INT_MAX - ballot.highest_call;
  ballot.failed_rank = done ? 0 : INT_MAX - rank_;
  MPI_Request request = MPI_REQUEST_NULL;
  start_ballot(ballot, communicator_->comm, request);
  wait_for(request);
  ++traffic.collectives;

  if (ballot.absent_rank != 0) {
    return communicator_->closed.emplace(
        ErrorCode::failed, text("rank ", INT_MAX - ballot.absent_rank, " has destroyed its cluster, or has ended"));
  }
  if (ballot.highest_call != INT_MAX - ballot.lowest_call) {
    return Error(ErrorCode::invalid_argument,
                 text("one rank has called ", name_of(INT_MAX - ballot.lowest_call), " and another ",
                      name_of(ballot.highest_call), ". Make the same calls on every rank"));
  }
  if (ballot.failed_rank == 0) return ballot.votes;

  const auto failed = static_cast<int>(INT_MAX - ballot.failed_rank);
  Bytes report;
  if (failed == rank_) {
    put_fixed(report, done.error().code());
    put_string(report, done.error().message());
  }
  broadcast(report, failed);
  ByteReader in(report);
  const auto code = in.fixed<ErrorCode>();
  return Error(code, text(name_of(ballot.highest_call), " on rank ", failed, ": ", in.string()));
}

Result<void> Ranks::together(FunctionRef<Result<void>()> work) {
  const Result<Votes> done = vote([&](Votes& /*votes*/) { return work(); });
  return done ? Result<void>() : done.error();
}

Result<Mail> Ranks::trade(FunctionRef<Result<void>(Mail&)> write) {
  Mail mail;
  const Result<Votes> any_abroad = vote([&](Votes& votes) {
    Result<void> written = write(mail);
    std::erase_if(mail, [](const auto& addressed) { return addressed.second.empty(); });
    votes[0] = mail.size() > mail.count(rank_) ? 1 : 0;
    return written;
  });
  if (!any_abroad) return any_abroad.error();
  return (*any_abroad)[0] != 0 ? deliver(std::move(mail)) : std::move(mail);
}

// A synchronous send ends only once it is being received. So when every rank has entered the barrier, which it does
// after its sends have ended, no message is still to come.
Mail Ranks::deliver(Mail outgoing) noexcept {
  MPI_Comm comm = communicator_->comm;
  tag_ = 1 - tag_;
  Mail incoming;
  if (auto own = outgoing.extract(rank_)) incoming.insert(std::move(own));
  std::vector<MPI_Request> sends;
  for (const auto& [to, bytes] : outgoing) {
    for (std::size_t first = 0; first < bytes.size(); first += max_message_bytes_) {
      const auto length = static_cast<int>(std::min(max_message_bytes_, bytes.size() - first));
      MPI_Issend(&bytes[first], length, MPI_BYTE, to, tag_, comm, &sends.emplace_back());
    }
    traffic.bytes += bytes.size();
  }
  traffic.messages += sends.size();
  ++traffic.collectives;

  std::size_t ended = 0;
  bool is_in_barrier = false;
  MPI_Request barrier = MPI_REQUEST_NULL;
  while (!is_in_barrier || !is_done(barrier)) {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status{};
    MPI_Improbe(MPI_ANY_SOURCE, tag_, comm, &found, &message, &status);
    if (found != 0) {
      int length = 0;
      MPI_Get_count(&status, MPI_BYTE, &length);
      Bytes& bytes = incoming[status.MPI_SOURCE];
      const std::size_t first = bytes.size();
      bytes.resize(first + static_cast<std::size_t>(length));
      MPI_Request receive = MPI_REQUEST_NULL;
      MPI_Imrecv(&bytes[first], length, MPI_BYTE, &message, &receive);
      wait_for(receive);
      continue;
    }
    while (ended < sends.size() && is_done(sends[ended])) ++ended;
    if (ended == sends.size() && !std::exchange(is_in_barrier, true)) MPI_Ibarrier(comm, &barrier);
    std::this_thread::yield();
  }
  return incoming;
}

void Ranks::reduce(std::span<std::int64_t> numbers, Reduction how) noexcept {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, numbers.data(), static_cast<int>(numbers.size()), MPI_INT64_T, operation_of(how),
                 communicator_->comm, &request);
  wait_for(request);
  ++traffic.collectives;
}

void Ranks::reduce(std::span<double> numbers, Reduction how) noexcept {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, numbers.data(), static_cast<int>(numbers.size()), MPI_DOUBLE, operation_of(how),
                 communicator_->comm, &request);
  wait_for(request);
  ++traffic.collectives;
}

void Ranks::broadcast(Bytes& bytes, int root) noexcept {
  const auto send = [&](void* data, std::size_t length) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(data, static_cast<int>(length), MPI_BYTE, root, communicator_->comm, &request);
    wait_for(request);
    ++traffic.collectives;
  };
  std::array<std::uint64_t, 2> lengths{bytes.size(), max_message_bytes_};
  send(lengths.data(), sizeof(lengths));
  const auto [whole, piece] = lengths;
  bytes.resize(whole);
  for (std::size_t first = 0; first < whole; first += piece) send(&bytes[first], std::min(piece, whole - first));
}

}  // namespace quire::detail::clustering
