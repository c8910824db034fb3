//! The only place that knows neo4rs: connections, transactions, retries and errors.

mod batches;
mod connect;
mod convert;
mod database;
mod databases;
mod endpoint;
mod errors;
pub mod indexes;
mod literal;
pub mod names;
mod pool;
mod retry;
mod row;
mod sockets;
pub mod tenants;
mod transaction;
mod versions;

pub use self::batches::{BatchQueue, in_halves};
pub use self::database::Db;
pub use self::endpoint::{Endpoint, Password, Servers};
pub use self::errors::{is_forbidden, is_out_of_memory, is_violation};
pub use self::retry::retrying;
pub use self::row::Row;
pub use self::transaction::{Cursor, Explained, Outcome, Transaction};
pub use databases::Databases;
