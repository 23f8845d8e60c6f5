// Math functions keep OpenCL's error limits, over all magnitudes and at the special values.
// silent: floats doubles
// build: -fp-model=precise
#include "cases.hpp"

#include <cmath>
#include <random>

// The function, its limit in units of the last place, and the same in long double.
#define FUNCTIONS(F)                                                                                                    \
  F(acos(x), 4, acosl(x)) F(acosh(x), 4, acoshl(x)) F(asin(x), 4, asinl(x)) F(asinh(x), 4, asinhl(x))                   \
  F(atan(x), 5, atanl(x)) F(atan2(x, y), 6, atan2l(x, y)) F(atanh(x), 5, atanhl(x)) F(cbrt(x), 2, cbrtl(x))             \
  F(cos(x), 4, cosl(x)) F(cosh(x), 4, coshl(x)) F(erf(x), 16, erfl(x)) F(erfc(x), 16, erfcl(x)) F(exp(x), 3, expl(x))   \
  F(exp2(x), 3, exp2l(x)) F(exp10(x), 3, powl(10, x)) F(expm1(x), 3, expm1l(x)) F(fmod(x, y), 0, fmodl(x, y))           \
  F(hypot(x, y), 4, hypotl(x, y)) F(log(x), 3, logl(x)) F(log2(x), 3, log2l(x)) F(log10(x), 3, log10l(x))               \
  F(log1p(x), 2, log1pl(x)) F(logb(x), 0, logbl(x)) F(pow(x, y), 16, powl(x, y)) F(remainder(x, y), 0, remainderl(x, y)) \
  F(rsqrt(x), 2, 1 / sqrtl(x)) F(sin(x), 4, sinl(x)) F(sinh(x), 4, sinhl(x)) F(sqrt(x), 3, sqrtl(x))                    \
  F(tan(x), 5, tanl(x)) F(tanh(x), 5, tanhl(x)) F(tgamma(x), 16, tgammal(x)) F(ldexp(x, -100), 0.5, ldexpl(x, -100))     \
  F(pown(x, 7), 16, powl(x, 7)) F(round(x), 0, roundl(x)) F(rint(x), 0, rintl(x))

template <class T> long double error_of(T result, long double exact) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(exact) || std::isnan(result)) return std::isnan(exact) == std::isnan(result) ? 0 : INFINITY;
  if (result == T(exact)) return 0;
  const int exponent = std::max(exact == 0 ? INT_MIN : std::ilogb(exact), Limits::min_exponent - 1);
  return fabsl(result - exact) / ldexpl(1, exponent - Limits::digits + 1);
}

template <class T> void check(sycl::queue &q) {
  using Limits = std::numeric_limits<T>;
  constexpr int count = 16384, most_functions = 40;
  const T special[] = {0, 1, 2, 0.5, Limits::infinity(), Limits::quiet_NaN(), Limits::denorm_min(), Limits::min(), Limits::max()};
  Shared<T> in(q, 2 * count), out(q, most_functions * count);
  std::mt19937_64 next(1);
  for (int n = 0; n < 2 * count; n++) {
    const T unit = std::generate_canonical<T, Limits::digits>(next), wide = std::ldexp(1 + unit, int(next() % (2 * Limits::max_exponent + 20)) - Limits::max_exponent - 21);
    const T choices[] = {special[next() % 9], wide, wide, unit, 10 * unit, 190 * unit, 800 * unit, std::ldexp(unit, next() % 18)};
    in[n] = (next() % 2 ? 1 : -1) * choices[next() % 8];
  }
  q.parallel_for(count, [in = in.data, out = out.data](sycl::id<1> id) {
    const int n = id;
    const T x = in[n], y = in[count + n];
    int function = 0;
#define COMPUTE(call, limit, exact) out[function++ * count + n] = sycl::call;
    FUNCTIONS(COMPUTE)
  }).wait();
  const T *results = out.data;
#define COMPARE(call, limit, exact)                                                             \
  for (int n = 0; n < count; n++) {                                                             \
    const long double x = in[n], y = in[count + n], error = error_of(results[n], exact);        \
    if (error <= limit) continue;                                                               \
    std::printf(#call " is %a for %La, %La, which is off by %Lg\n", results[n], x, y, error);   \
    wrong++;                                                                                    \
    break;                                                                                      \
  }                                                                                             \
  results += count;
  FUNCTIONS(COMPARE)
}

int main(int argc, char **argv) { return run_case(argc, argv, {{"floats", check<float>}, {"doubles", check<double>}}); }
