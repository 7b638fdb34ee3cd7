//! The inspector's HTTP and WebSocket server. Whoever reaches the socket can run code, so it listens on loopback only,
//! behind a random path, and refuses a `Host` that a web page could have had resolved to this machine.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};
use tungstenite::protocol::Role;
use tungstenite::{Message, WebSocket};

const MAX_HEAD_BYTES: u64 = 16 << 10;
const PATIENCE: Duration = Duration::from_secs(30);

pub enum Mail {
    Connected(Client),
    Message(String),
    Disconnected,
}

/// One socket for two threads. Each write is whole frames, so holding the lock for it keeps them apart.
struct Shared(Option<BufReader<TcpStream>>, Arc<Mutex<TcpStream>>);

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.as_mut().map_or(Ok(0), |reader| reader.read(buffer))
    }
}

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut stream = self.1.lock().unwrap_or_else(PoisonError::into_inner);
        // This ends the reader too, which reports that the client has gone.
        stream.write_all(bytes).inspect_err(|_| _ = stream.shutdown(std::net::Shutdown::Both)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Client(Box<WebSocket<Shared>>);

impl Client {
    pub fn send(&mut self, message: &Value) {
        _ = self.0.send(Message::text(message.to_string()));
    }
}

pub struct Server {
    address: SocketAddr,
    id: String,
    title: String,
    has_client: AtomicBool,
    deliver: Box<dyn Fn(Mail) + Send + Sync>,
}

fn random_id() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| data_encoding::HEXLOWER.encode(&bytes[part])).join("-"))
}

fn is_local(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    name.eq_ignore_ascii_case("localhost") || name == "[::1]" || name.parse().is_ok_and(|it: Ipv4Addr| it.is_loopback())
}

impl Server {
    /// Yields the WebSocket's URL.
    pub fn start(port: u16, title: &str, deliver: Box<dyn Fn(Mail) + Send + Sync>) -> io::Result<String> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let (address, id) = (listener.local_addr()?, random_id()?);
        let url = format!("ws://{address}/{id}");
        let server = Arc::new(Server { address, id, title: title.into(), has_client: false.into(), deliver });
        let accept = move || {
            for (stream, server) in listener.incoming().flatten().zip(std::iter::repeat(server)) {
                _ = std::thread::Builder::new().spawn(move || server.answer(stream));
            }
        };
        std::thread::Builder::new().name("inspector".into()).spawn(accept).map(|_| url)
    }

    fn answer(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let mut reader = BufReader::new(stream.try_clone()?);
        let lines = reader.by_ref().take(MAX_HEAD_BYTES).lines();
        let head =
            lines.take_while(|line| !line.as_ref().is_ok_and(String::is_empty)).collect::<io::Result<Vec<_>>>()?;
        let header = |wanted: &str| {
            let mut headers = head.iter().skip(1).filter_map(|line| line.split_once(':'));
            headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
        };
        let path =
            head.first().and_then(|line| line.strip_prefix("GET ")?.split([' ', '?']).next()).unwrap_or_default();
        let host = header("host").filter(|host| is_local(host));
        let (status, body) = match (host, path, header("sec-websocket-key")) {
            (None, ..) => ("403 Forbidden", json!("The Host header must name localhost")),
            (_, "/json/version", _) => (
                "200 OK",
                json!({ "Browser": concat!("propfan/", env!("CARGO_PKG_VERSION")), "Protocol-Version": "1.1" }),
            ),
            (Some(host), "/json" | "/json/" | "/json/list", _) => ("200 OK", self.targets(host)),
            (_, path, Some(key)) if path.strip_prefix('/') == Some(&self.id) => {
                if !self.has_client.swap(true, SeqCst) {
                    let outcome = self.converse(stream, reader, key);
                    self.has_client.store(false, SeqCst);
                    return outcome;
                }
                ("409 Conflict", json!("Another debugger is attached"))
            }
            _ => ("404 Not Found", json!("No such path")),
        };
        let (body, kind) = (body.to_string(), "Content-Type: application/json; charset=UTF-8\r\nConnection: close");
        stream.write_all(
            format!("HTTP/1.1 {status}\r\n{kind}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes(),
        )
    }

    /// A tunnel's port, which only `host` tells, may differ from this one.
    fn targets(&self, host: &str) -> Value {
        let place =
            if host.contains(':') { format!("{host}/{}", self.id) } else { format!("{}/{}", self.address, self.id) };
        let url = std::path::absolute(&self.title).ok().and_then(|path| url::Url::from_file_path(path).ok());
        json!([{
            "id": self.id,
            "type": "node",
            "title": self.title,
            "description": "propfan instance",
            "url": url.map_or_else(|| "file://".into(), String::from),
            "devtoolsFrontendUrl": format!("devtools://devtools/bundled/js_app.html?experiments=true&v8only=true&ws={place}"),
            "webSocketDebuggerUrl": format!("ws://{place}"),
        }])
    }

    fn converse(&self, mut stream: TcpStream, reader: BufReader<TcpStream>, key: &str) -> io::Result<()> {
        let (accept, upgrade) =
            (tungstenite::handshake::derive_accept_key(key.as_bytes()), "Upgrade: websocket\r\nConnection: Upgrade");
        stream.write_all(
            format!("HTTP/1.1 101 Switching Protocols\r\n{upgrade}\r\nSec-WebSocket-Accept: {accept}\r\n\r\n")
                .as_bytes(),
        )?;
        stream.set_read_timeout(None)?;
        let stream = Arc::new(Mutex::new(stream));
        let socket = |reader| WebSocket::from_raw_socket(Shared(reader, stream.clone()), Role::Server, None);
        (self.deliver)(Mail::Connected(Client(Box::new(socket(None)))));
        let mut incoming = socket(Some(reader));
        while let Ok(message) = incoming.read() {
            if let Message::Text(text) = message {
                (self.deliver)(Mail::Message(text.as_str().into()));
            }
        }
        (self.deliver)(Mail::Disconnected);
        Ok(())
    }
}
