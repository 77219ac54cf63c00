// Decides how a type may be copied. std::is_copy_constructible is true of any container, whatever it holds, so only
// what is known all the way down is trusted. `Seen` are the described types on the way, which may hold themselves.
#pragma once

#include <string>
#include <type_traits>

#include "quire/core/detail/members.hpp"
#include "quire/core/detail/shapes.hpp"

namespace quire::detail {

template <class T>
inline constexpr bool declares_copy = std::is_copy_constructible_v<std::remove_all_extents_t<T>>;

/// True if the type declares a copy that would not compile, as a vector of unique_ptr does.
template <class T, class... Seen>
constexpr bool feigns_copy() {
  if constexpr (!declares_copy<T> || std::is_trivially_copyable_v<T> || (std::is_same_v<T, Seen> || ...)) {
    return false;
  } else if constexpr (Described<T>) {
    return []<class Binding, class... Entries>(const Members<Binding, Entries...>&) {
      return (feigns_copy<std::conditional_t<Entries::is_listed, typename Entries::Type, int>, T, Seen...>() || ...);
    }(members_of<T>);
  } else if constexpr (Shape<T>::kind != TypeKind::opaque) {
    return []<class... Parts>(TypeList<Parts...>) {
      return ((!declares_copy<Parts> || feigns_copy<Parts, Seen...>()) || ...);
    }(typename Shape<T>::Parts{});
  } else {
    return false;
  }
}

template <class T>
constexpr bool copy_compiles() {
  return declares_copy<T> && !feigns_copy<T>();
}

/// For a described type: its description is checked, and lists every member.
template <class T>
constexpr bool type_skips_nothing() {
  return is_checked<T>() && count_members<true>(members_of<T>) == count_members<false>(members_of<T>);
}

/// True if Quire may use the type's copy constructor.
template <class T>
constexpr bool known_to_copy() {
  if constexpr (std::is_array_v<T>) {
    return known_to_copy<std::remove_extent_t<T>>();
  } else if constexpr (DescriptionOf<T>::is_move_only || !copy_compiles<T>()) {
    return false;
  } else if constexpr (DescriptionOf<T>::is_external) {
    // Nothing needs a copy of it, and a skipped member may only feign one.
    return std::is_trivially_copyable_v<T> || type_skips_nothing<T>();
  } else if constexpr (std::is_trivially_copyable_v<T> || Described<T> || std::is_same_v<T, std::string>) {
    return true;
  } else if constexpr (Shape<T>::kind != TypeKind::opaque) {
    return
        []<class... Parts>(TypeList<Parts...>) { return (known_to_copy<Parts>() && ...); }(typename Shape<T>::Parts{});
  } else {
    return false;
  }
}

/// True if copy_listed gives all of a value: nothing in it is skipped, unchecked or move_only.
template <class T, class... Seen>
constexpr bool listed_in_full() {
  if constexpr ((std::is_same_v<T, Seen> || ...) || known_to_copy<T>()) {
    return true;
  } else if constexpr (DescriptionOf<T>::is_move_only || !std::is_default_constructible_v<T>) {
    return false;
  } else if constexpr (HasCodec<T>) {
    return true;
  } else if constexpr (Described<T>) {
    // If no member explains why there is no copy constructor, the type's author has ruled copies out.
    return []<class Binding, class... Entries>(const Members<Binding, Entries...>&) {
      if constexpr (type_skips_nothing<T>()) {
        return (!copy_compiles<typename Entries::Type>() || ...) &&
               (listed_in_full<typename Entries::Type, T, Seen...>() && ...);
      } else {
        return false;
      }
    }(members_of<T>);
  } else if constexpr (HasShape<T>) {
    return []<class... Parts>(TypeList<Parts...>) {
      return ((std::is_default_constructible_v<Parts> && listed_in_full<Parts, Seen...>()) && ...);
    }(typename Shape<T>::Parts{});
  } else {
    return false;
  }
}

}  // namespace quire::detail
