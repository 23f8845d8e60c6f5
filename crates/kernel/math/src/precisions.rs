//! What the series have to know of floats and of doubles.

#![expect(clippy::duplicate_mod, reason = "one text serves both types")]
#![allow(clippy::unnecessary_cast)]

#[path = "."]
pub mod double {
    type Real = f64;
    type Bits = u64;

    /// Up to here, e to the power of a number and of its negative are normal.
    const LARGEST_EXPONENT: Real = 707.0;
    /// Three numbers hold enough of π/2 for angles up to this.
    const LARGEST_ANGLE: Real = 1e8;
    /// Squares and inverses of sizes between these are normal.
    const MODERATE: std::ops::Range<Real> = 1e-140..1e140;
    /// `(1 + 2x) exp(x²) erfc(x)` as a polynomial in `(x - 4) / (x + 4)`, from Chebyshev's nodes for `x` up to 27.
    #[rustfmt::skip]
    const SCALED_ERFC: [Real; 22] = [
        1.2329951186255526, -0.13962111684056266, 0.015379652102606604, 0.06809705425471449, -0.1010390660356004,
        0.09373283499761037, -0.06633036582703292, 0.037167515547607895, -0.016197733896764707, 0.005031969913248749,
        -0.0007577743151013204, -0.00019925652396391021, 0.00015062576331303587, -2.4399062228211182e-05,
        -1.123245041907427e-05, 5.707503149095396e-06, 3.1069099723587845e-07, -8.192379625773451e-07,
        5.8048265766627736e-08, 1.0182310939611469e-07, -9.122432641818368e-09, -8.791338540915347e-09,
    ];

    pub mod series;
}

/// The same as for [`double`].
#[path = "."]
pub mod single {
    type Real = f32;
    type Bits = u32;

    const LARGEST_EXPONENT: Real = 86.0;
    const LARGEST_ANGLE: Real = 65536.0;
    const MODERATE: std::ops::Range<Real> = 1e-15..1e15;
    #[rustfmt::skip]
    const SCALED_ERFC: [Real; 11] = [
        1.232995, -0.13962102, 0.015386915, 0.068094, -0.10113479, 0.09374584, -0.06587614, 0.037198704,
        -0.017124236, 0.0048333034, 3.947143e-06,
    ];

    pub mod series;
}
