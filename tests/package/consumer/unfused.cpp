// A program that links a module which promises the same bits everywhere must round a product before it adds to it.
#include <cstdlib>

namespace {

#ifdef __x86_64__
[[gnu::target("fma")]]
#endif
double square_less(double side, double other) {
  return side * side - other;
}

}  // namespace

int main() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("fma")) return EXIT_SUCCESS;
#endif
  // The exact square is 2^-60 more than the rounded one.
  const volatile double side = 1 + 0x1p-30;
  return square_less(side, 1 + 0x1p-29) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
