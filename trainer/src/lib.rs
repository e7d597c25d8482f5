pub mod dataset;
pub mod design;
pub mod progress;
pub mod read;
pub mod schema;
pub mod table;
