// All use of MPI.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <span>

#include "core/types/encoding/bytes.hpp"
#include "quire/cluster/options.hpp"
#include "quire/core/detail/function.hpp"
#include "quire/core/error.hpp"

namespace quire::detail::clustering {

enum class Call : std::uint8_t { create, exchange, balance, sum, count, checksum, save, load };
enum class Reduction : std::uint8_t { sum, max };

/// By the rank that it goes to, or comes from.
using Mail = std::map<int, Bytes>;
/// Numbers that are not negative, of which every rank learns the highest.
using Votes = std::array<std::int64_t, 8>;

/// Runs a job, and turns an exception into an error, so that this rank stays in step with the others.
Result<void> without_exceptions(FunctionRef<Result<void>()> job);

struct Communicator;

/// The ranks of one cluster. All but the accessors are collective. Work that may fail runs inside vote, together or
/// trade, which tell every rank of the lowest rank's error; reduce and broadcast come only after one of those.
class Ranks {
 public:
  static Result<Ranks> join(std::size_t max_message_bytes);
  Ranks(Ranks&&) noexcept = default;
  Ranks& operator=(Ranks&&) = delete;
  ~Ranks();

  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] int size() const noexcept { return size_; }
  /// Says which call the steps from now on belong to. Ranks that differ in that get an error.
  void begin(Call call) noexcept { call_ = call; }

  Result<Votes> vote(FunctionRef<Result<void>(Votes&)> work);
  Result<void> together(FunctionRef<Result<void>()> work);
  /// Sends what `write` leaves, and returns what has come. A rank need not know who will write to it.
  Result<Mail> trade(FunctionRef<Result<void>(Mail&)> write);

  void reduce(std::span<std::int64_t> numbers, Reduction how) noexcept;
  void reduce(std::span<double> numbers, Reduction how) noexcept;
  void broadcast(Bytes& bytes, int root) noexcept;

  cluster::Traffic traffic;

 private:
  Ranks(std::shared_ptr<Communicator> communicator, std::size_t max_message_bytes) noexcept;

  /// Without the memory for a message a rank cannot stay in step, so it ends the program.
  Mail deliver(Mail outgoing) noexcept;

  std::shared_ptr<Communicator> communicator_;
  std::size_t max_message_bytes_;
  int rank_ = 0;
  int size_ = 1;
  int tag_ = 0;
  Call call_ = Call::create;
};

}  // namespace quire::detail::clustering
