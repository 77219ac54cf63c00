// Finds a callback that takes as a copy a term which it could write, so that its writes would be lost.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "quire/core/detail/description.hpp"

namespace quire::detail {

/// The parameters of a function, or of a callable object that is not generic.
template <class R, class... Parameters>
TypeList<Parameters...> parameters_of(R (*)(Parameters...));
template <class R, class C, class... Parameters>
TypeList<Parameters...> parameters_of(R (C::*)(Parameters...));
template <class R, class C, class... Parameters>
TypeList<Parameters...> parameters_of(R (C::*)(Parameters...) const);
template <class F>
auto parameters_of(const F&) -> decltype(detail::parameters_of(&F::operator()));

/// `Argument` is a reference for a plain term. A tag has nothing to write.
template <class Argument, class Value = std::remove_reference_t<Argument>>
inline constexpr bool is_writable = std::is_reference_v<Argument> && !std::is_const_v<Value> && !std::is_empty_v<Value>;

template <class Parameter, class Argument, class Value = std::remove_reference_t<Argument>>
inline constexpr bool is_copy_of =
    is_writable<Argument> && (std::is_same_v<Parameter, Value> || std::is_base_of_v<Parameter, Value>);

// A generic callback has no signature to read, and compiling it with other arguments might fail. So overload resolution
// compares it with a rival that takes the term as `const volatile T&`. Any other reference to T is a better match than
// that, a conversion is a worse one, and only a copy ties.

struct RivalWon {};
struct AnyArgument {
  AnyArgument(const auto&) {}
};

template <class F, class... Parameters>
struct RivalThatWinsTies : F {
  using F::operator();
  RivalWon operator()(Parameters...) { return {}; }
};

template <class F, class... Parameters>
struct RivalThatLosesTies : F {
  using F::operator();
  RivalWon operator()(Parameters...) const volatile { return {}; }
};

template <class Rivals, class... Arguments>
concept RivalWins = std::is_same_v<std::invoke_result_t<Rivals&, Arguments&...>, RivalWon>;

template <class F, std::size_t Place, class... Arguments, std::size_t... I>
constexpr bool ties_with_rival(TypeList<Arguments...> /*arguments*/, std::index_sequence<I...> /*places*/) {
  using Wins = RivalThatWinsTies<
      F, std::conditional_t<I == Place, const volatile std::remove_reference_t<Arguments>&, Arguments&>...>;
  using Loses = RivalThatLosesTies<
      F, std::conditional_t<I == Place, const volatile std::remove_reference_t<Arguments>&, AnyArgument>...>;
  if constexpr (!((I == Place && is_writable<Arguments>) || ...)) {
    return false;
  } else if constexpr (!RivalWins<Wins, Arguments...>) {
    return false;
  } else {
    return std::is_invocable_v<Loses&, Arguments&...> && !RivalWins<Loses, Arguments...>;
  }
}

struct Callable {
  void operator()() const {}
};
template <class F>
struct AlsoCallable : F, Callable {};

/// Its call operator, whatever that takes, makes the name ambiguous in AlsoCallable.
template <class F>
concept CanHaveRival = std::is_class_v<F> && !std::is_final_v<F> && !requires { &AlsoCallable<F>::operator(); };

/// `Arguments` are what the loop passes to F.
template <class F, class... Arguments>
constexpr bool takes_a_copy() {
  if constexpr (!(is_writable<Arguments> || ...)) {
    return false;
  } else if constexpr (requires(F& callback) { detail::parameters_of(callback); }) {
    return []<class... Parameters>(TypeList<Parameters...>) {
      if constexpr (sizeof...(Parameters) == sizeof...(Arguments)) {
        return (is_copy_of<Parameters, Arguments> || ...);
      } else {
        return false;
      }
    }(decltype(detail::parameters_of(std::declval<F&>())){});
  } else if constexpr (CanHaveRival<F>) {
    return []<std::size_t... I>(std::index_sequence<I...> places) {
      return (ties_with_rival<F, I>(TypeList<Arguments...>{}, decltype(places){}) || ...);
    }(std::index_sequence_for<Arguments...>{});
  } else {
    return false;
  }
}

}  // namespace quire::detail
