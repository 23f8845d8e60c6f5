//! Weaves checks into a kernel and vectorises it across work-items.
