//! A relay on loopback whose connections can be cut and overheard.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::Server;

type Heard = Arc<Mutex<Vec<u8>>>;

pub struct Proxy {
    pub uri: String,
    sockets: Arc<Mutex<Vec<TcpStream>>>,
    /// What each client has sent.
    sent: Arc<Mutex<Vec<Heard>>>,
}

impl Proxy {
    pub fn to(server: &Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let uri = format!("bolt://{}", listener.local_addr().unwrap());
        let proxy = Self { uri, sockets: Arc::default(), sent: Arc::default() };
        let target = server.uri.replace("bolt://", "");
        let (sockets, sent) = (proxy.sockets.clone(), proxy.sent.clone());
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(upstream) = TcpStream::connect(&target) else { continue };
                let heard = Heard::default();
                sent.lock().unwrap().push(heard.clone());
                relay(&client, &upstream, Some(heard));
                relay(&upstream, &client, None);
                sockets.lock().unwrap().extend([client, upstream]);
            }
        });
        proxy
    }

    /// Ends every open connection. New ones work.
    pub fn cut(&self) {
        self.sockets.lock().unwrap().drain(..).for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
        self.sent.lock().unwrap().clear();
    }

    /// For each connection since the last cut, the text in what its client has sent.
    pub fn sent(&self) -> Vec<String> {
        let text = |heard: &Heard| String::from_utf8_lossy(&heard.lock().unwrap()).into_owned();
        self.sent.lock().unwrap().iter().map(text).collect()
    }
}

fn relay(from: &TcpStream, to: &TcpStream, heard: Option<Heard>) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    let _ = to.set_nodelay(true);
    std::thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if let Some(heard) = &heard {
                heard.lock().unwrap().extend(&buffer[..length]);
            }
            if to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Both);
    });
}
