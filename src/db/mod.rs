//! Access to Neo4j: connections, transactions, retries and errors. This is the only folder that knows the
//! driver, neo4rs.
//!
//! An [`Endpoint`] says where a database is, and a [`Db`] is a pool of connections to it. A `Db` sends each
//! statement in a [`Transaction`], and returns [`Row`]s. On the way, `convert` translates values to and from
//! the driver's, and `errors` translates its errors. `indexes`, `names`, `tenants` and `versions` ask about
//! the database itself.

mod batches;
mod connect;
mod convert;
mod database;
mod databases;
mod endpoint;
mod errors;
mod fields;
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
pub use self::retry::{retrying, retrying_when};
pub use self::row::Row;
pub use self::transaction::{Cursor, Explained, Outcome, Transaction};
pub use databases::Databases;
