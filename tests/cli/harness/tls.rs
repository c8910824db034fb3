//! A private certificate authority, made by openssl.

use std::path::Path;
use std::process::Command;

use super::Output;

/// Writes `ca.pem`, and `public.crt` and `private.key` for a server on loopback.
pub fn certify(folder: &Path) {
    let common = "req -x509 -newkey rsa:2048 -nodes -days 2";
    let server = "-subj /CN=localhost -keyout private.key -out public.crt -CA ca.pem -CAkey ca.key \
                  -addext subjectAltName=DNS:localhost,IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    for arguments in ["-subj /CN=authority -keyout ca.key -out ca.pem", server] {
        let words = common.split_whitespace().chain(arguments.split_whitespace());
        Output::of(Command::new("openssl").args(words).current_dir(folder)).exits(0);
    }
}
