//! The library that a checked program loads as its GPU driver.
