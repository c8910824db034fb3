//! Turns off Nagle's algorithm, which neo4rs leaves on and has no setting for.
//!
//! The driver sends a long message in several writes. With the algorithm on, the last of them waits until the
//! server acknowledges the others, and the server puts that off for 40 ms.

use std::mem::ManuallyDrop;
use std::net::TcpStream;
use std::os::fd::{FromRawFd, RawFd};

/// The driver does not expose its sockets, so this sets `TCP_NODELAY` on every socket of the process.
pub fn send_without_delay() {
    let Ok(open) = std::fs::read_dir("/dev/fd") else { return };
    let descriptors = open.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse::<RawFd>().ok());
    // The three standard streams belong to whoever started gdsrun.
    for descriptor in descriptors.filter(|&descriptor| descriptor > 2) {
        // SAFETY: the stream is never dropped, so it closes nothing, and only this one option is set through
        // it. A descriptor that is no TCP socket, or that has closed since it was listed, gives an error,
        // which is ignored.
        let socket = ManuallyDrop::new(unsafe { TcpStream::from_raw_fd(descriptor) });
        let _ = socket.set_nodelay(true);
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_socket_that_others_own_sends_at_once_and_stays_open() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let socket = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        send_without_delay();
        assert!(socket.nodelay().unwrap());
    }
}
