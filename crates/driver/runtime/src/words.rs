//! Wording that findings share.

/// "1 byte" or "4 bytes".
pub fn byte_count(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}
