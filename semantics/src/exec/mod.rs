//! The drivers of machine code. Each family has one reader and one `step`, and a driver says where control goes.

pub mod concrete;
pub mod symbolic;
