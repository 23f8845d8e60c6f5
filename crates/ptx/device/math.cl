// Math functions for kernels, named after `ir::Math`. They are libclc's, except where that misses OpenCL's limits.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define ONE(Name, body)                           \
  float gg_##Name##_f32(float x) { return body; } \
  double gg_##Name##_f64(double x) { return body; }
#define TWO(Name, body)                                    \
  float gg_##Name##_f32(float x, float y) { return body; } \
  double gg_##Name##_f64(double x, double y) { return body; }
#define WITH_INT(Name, body)                             \
  float gg_##Name##_f32(float x, int n) { return body; } \
  double gg_##Name##_f64(double x, int n) { return body; }
#define TO_INT(Name, body)                                \
  int gg_##Name##_f32(float x) { int n; return body; } \
  int gg_##Name##_f64(double x) { int n; return body; }

ONE(Acos, acos(x)) ONE(Acosh, acosh(x)) ONE(Acospi, acospi(x))
ONE(Asin, asin(x)) ONE(Asinh, asinh(x)) ONE(Asinpi, asinpi(x))
ONE(Atan, atan(x)) ONE(Atanh, atanh(x)) ONE(Atanpi, atanpi(x))
TWO(Atan2, atan2(x, y)) TWO(Atan2pi, atan2pi(x, y))
ONE(Cbrt, cbrt(x)) TWO(Hypot, hypot(x, y))
ONE(Cos, cos(x)) ONE(Cosh, cosh(x)) ONE(Cospi, cospi(x))
ONE(Sin, sin(x)) ONE(Sinh, sinh(x)) ONE(Sinpi, sinpi(x))
ONE(Tan, tan(x)) ONE(Tanh, tanh(x)) ONE(Tanpi, tanpi(x))
ONE(Erf, erf(x)) ONE(Erfc, erfc((double)x))
ONE(Exp, exp(x)) ONE(Exp10, exp10(x)) ONE(Exp2, exp2(x)) ONE(Expm1, expm1(x))
ONE(Log, log(x)) ONE(Log10, log10(x)) ONE(Log1p, log1p(x)) ONE(Log2, log2(x)) ONE(Logb, logb(x))
ONE(Lgamma, lgamma(x)) TO_INT(LgammaSign, (lgamma_r(x, &n), n)) ONE(Tgamma, tgamma((double)x))
ONE(FrexpFraction, frexp(x, &(int){0})) TO_INT(FrexpExponent, (frexp(x, &n), n)) TO_INT(Ilogb, n = ilogb(x))
WITH_INT(Ldexp, ldexp(x, n)) WITH_INT(Pown, pown(x, n)) WITH_INT(Rootn, rootn(x, n))
TWO(Pow, pow(x, y)) TWO(Powr, powr(x, y)) TWO(Nextafter, nextafter(x, y))
TWO(Fmod, fmod((double)x, (double)y)) TWO(Remainder, remainder((double)x, (double)y))

int gg_RemquoQuotient_f64(double x, double y) {
  int quotient;
  remquo(x, y, &quotient);
  return quotient;
}
int gg_RemquoQuotient_f32(float x, float y) { return gg_RemquoQuotient_f64(x, y); }

float hardware_rsqrt(float) __asm("llvm.nvvm.rsqrt.approx.f");
float gg_Rsqrt_f32(float x) { return hardware_rsqrt(x); }
double gg_Rsqrt_f64(double x) { return 1 / sqrt(x); }
