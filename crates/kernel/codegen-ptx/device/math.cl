// Math functions for kernels, named after `ir::Math`. They are libclc's, except where that misses OpenCL's limits
// or is slow.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Gamma is `root * root * rest`, which overflows later than its parts. This is Stirling's series.
static double gamma_in_parts(double x, double* root) {
  double divisor = 1, start = x;
  int steps = 0;
  for (; x < 12; x = start + ++steps) divisor *= x;
  double inverse = 1 / x, square = inverse * inverse, series = 1.0 / 156;
  const double terms[] = {-691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12};
  for (int n = 0; n < 6; n++) series = fma(series, square, terms[n]);
  double rounding = start - (x - steps);
  *root = pow(x, x / 2 - 0.25);
  return 0x1.40d931ff62706p1 * exp(fma(series, inverse, rounding * log(x - 0.5))) / exp(x) / divisor;
}

static double gamma(double x) {
  if (!(fabs(x) >= 0x1p-60)) return 1 / x;
  if (x < 0 && x == floor(x)) return NAN;
  double root, rest = gamma_in_parts(fmin(fabs(x), 200), &root);
  return x > 0 ? root * rest * root : M_PI / (sinpi(x) * -x) / (root * rest) / root;
}

#define ONE(Name, body)                           \
  float gg_##Name##_f32(float x) { return body; } \
  double gg_##Name##_f64(double x) { return body; }
#define TWO(Name, body)                                    \
  float gg_##Name##_f32(float x, float y) { return body; } \
  double gg_##Name##_f64(double x, double y) { return body; }
#define WITH_INT(Name, body)                             \
  float gg_##Name##_f32(float x, int n) { return body; } \
  double gg_##Name##_f64(double x, int n) { return body; }
#define TO_INT(Name, body)                             \
  int gg_##Name##_f32(float x) { int n; return body; } \
  int gg_##Name##_f64(double x) { int n; return body; }

// libclc loses the sign of some zeros.
#define ODD(Name, function) ONE(Name, x == 0 ? x : function(x))
#define IS_WHOLE(x) (isfinite(x) && x == floor(x))

ONE(Acos, acos(x)) ONE(Acosh, acosh(x)) ONE(Acospi, acospi(x))
ODD(Asin, asin) ONE(Asinh, asinh(x)) ODD(Asinpi, asinpi)
ODD(Atan, atan) ONE(Atanh, atanh(x)) ODD(Atanpi, atanpi)
TWO(Atan2, atan2(x, y)) TWO(Atan2pi, atan2pi(x, y))
ONE(Cbrt, cbrt(x)) TWO(Hypot, hypot(x, y))
ONE(Cosh, cosh(x)) ONE(Cospi, cospi(x) + 0)
ONE(Sinh, sinh(x)) ONE(Sinpi, IS_WHOLE(x) ? 0 * x : sinpi(x))
ODD(Tan, tan) ONE(Tanh, tanh(x)) ONE(Tanpi, IS_WHOLE(x) ? 0 * (IS_WHOLE(x / 2) ? x : -x) : tanpi(x))
ODD(Erf, erf) ONE(Erfc, erfc((double)x))
ONE(Exp10, exp10(x)) ODD(Expm1, expm1)
ONE(Log10, log10(x)) ONE(Log1p, log1p(x)) ONE(Log2, log2(x)) ONE(Logb, logb(x))
ONE(Lgamma, isinf(x) ? INFINITY : lgamma(x)) TO_INT(LgammaSign, (lgamma_r(x, &n), n)) ONE(Tgamma, gamma(x))
ONE(FrexpFraction, ({ int n; frexp(x, &n); })) TO_INT(FrexpExponent, (frexp(x, &n), n)) TO_INT(Ilogb, n = isnan(x) ? INT_MAX : ilogb(x))
WITH_INT(Ldexp, isfinite(x) ? ldexp((double)x, n) : x) WITH_INT(Pown, pown(x, n)) WITH_INT(Rootn, rootn((double)x, n))
#define TAMED(y) (fabs(y) > 0x1p64f && isfinite(y) ? sign(y) * 0x1p64f : y)
TWO(Pow, pow(fabs(y) >= 0x1p53f ? fabs(x) : x, TAMED(y))) TWO(Powr, powr(x, TAMED(y))) TWO(Nextafter, nextafter(x, y))

// libclc fails for a tiny divisor. This takes a large multiple of it off, scales both up, and gives the way back.
static double enlarge(double* x, double* y) {
  if (!(fabs(*y) < 0x1p-900)) return 1;
  *y *= 0x1p200, *x = fmod(*x, *y) * 0x1p200;
  return 0x1p-200;
}

TWO(Fmod, ({ double a = x, b = y, scale = enlarge(&a, &b); scale * fmod(a, b); }))
TWO(Remainder, ({ double a = x, b = y, scale = enlarge(&a, &b); scale * remainder(a, b); }))

int gg_RemquoQuotient_f64(double x, double y) {
  int quotient;
  enlarge(&x, &y);
  remquo(x, y, &quotient);
  return quotient;
}
int gg_RemquoQuotient_f32(float x, float y) { return gg_RemquoQuotient_f64(x, y); }

float hardware_rsqrt(float) __asm("llvm.nvvm.rsqrt.approx.f");
float gg_Rsqrt_f32(float x) { return hardware_rsqrt(x); }
double gg_Rsqrt_f64(double x) { return 1 / sqrt(x); }

float hardware_exp2(float) __asm("llvm.nvvm.ex2.approx.f32");
float hardware_inverse(float) __asm("llvm.nvvm.rcp.approx.ftz.f");
#define FMA __builtin_fmaf

float gg_Exp2_f32(float x) { return hardware_exp2(x); }
double gg_Exp2_f64(double x) { return exp2(x); }

float gg_Exp_f32(float x) {
  // Adding this leaves a whole number in the low bits.
  const float magic = 0x1.8p23f;
  x = x < -105 ? -105 : x > 90 ? 90 : x;
  float shifted = FMA(x, M_LOG2E_F / 2, magic), whole = 2 * (shifted - magic);
  float rest = FMA(x, (float)(M_LOG2E - M_LOG2E_F), FMA(x, M_LOG2E_F, -whole));
  float half_scale = as_float((as_uint(shifted) << 23) + as_uint(1.0f));
  return hardware_exp2(rest) * half_scale * half_scale;
}
double gg_Exp_f64(double x) { return exp(x); }

__attribute__((noinline)) static float unusual_log(float x) { return log((double)x); }

// The series of 2 atanh(s), around one.
float gg_Log_f32(float x) {
  if (as_uint(x) - as_uint(FLT_MIN) > as_uint(FLT_MAX) - as_uint(FLT_MIN)) return unusual_log(x);
  int exponent = (as_int(x) - as_int(M_SQRT1_2_F)) & 0xff800000;
  float f = as_float(as_int(x) - exponent) - 1, s = f * hardware_inverse(2 + f), z = s * s;
  float tail = z * FMA(z, FMA(z, FMA(z, 2.0f / 9, 2.0f / 7), 2.0f / 5), 2.0f / 3);
  return FMA((float)exponent, M_LN2_F * 0x1p-23f, FMA(s, tail - f, f));
}
double gg_Log_f64(double x) { return log(x); }

__attribute__((noinline)) static float unusual_sine(float x, int quarters) { return quarters ? cos(x) : sin(x); }

// Of `x` and some quarter turns. The turns in `x` are taken off in three parts, and Taylor's series do the rest.
static float sine(float x, int quarters) {
  const float magic = 0x1.8p23f;
  if (!(fabs(x) < 0x1p15f)) return unusual_sine(x, quarters);
  float shifted = FMA(x, M_2_PI_F, magic), turns = shifted - magic;
  float r = FMA(turns, 0x1.ee59dap-50f, FMA(turns, 0x1.777a5cp-25f, FMA(turns, -0x1.921fb6p0f, x))), z = r * r;
  int quadrant = as_int(shifted) + quarters;
  float odd = FMA(r * z, FMA(z, FMA(z, FMA(z, 1.0f / 362880, -1.0f / 5040), 1.0f / 120), -1.0f / 6), r);
  float even = FMA(z, FMA(z, FMA(z, FMA(z, 1.0f / 40320, -1.0f / 720), 1.0f / 24), -0.5f), 1);
  return as_float(as_uint(quadrant & 1 ? even : odd) ^ (quadrant & 2) << 30);
}

float gg_Sin_f32(float x) { return x == 0 ? x : sine(x, 0); }
float gg_Cos_f32(float x) { return sine(x, 1); }
double gg_Sin_f64(double x) { return x == 0 ? x : sin(x); }
double gg_Cos_f64(double x) { return cos(x); }
