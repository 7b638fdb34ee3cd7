use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use super::{REPOSITORY, items};
use crate::PROPFAN;

struct Debuggee {
    child: Child,
    url: String,
}

impl Debuggee {
    fn start(words: &[&str]) -> Debuggee {
        let mut child = Command::new(PROPFAN).args(words).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Debuggee { url: line.strip_prefix("Debugger listening on ").unwrap().into(), child }
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(self.url.split('/').nth(2).unwrap()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        stream
    }

    fn attach(&self) -> Client {
        let mut client =
            Client { socket: tungstenite::client(&self.url, self.connect()).unwrap().0, events: VecDeque::new() };
        ["Runtime.enable", "Debugger.enable"].iter().for_each(|method| _ = client.call(method, json!({})));
        client
    }
}

impl Drop for Debuggee {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
    }
}

struct Client {
    socket: WebSocket<TcpStream>,
    events: VecDeque<Value>,
}

impl Client {
    fn take(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.events.iter().position(&is_wanted) {
                return self.events.remove(index).unwrap();
            }
            self.events.push_back(self.socket.read().unwrap().to_text().unwrap().parse().unwrap());
        }
    }

    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.socket.send(Message::text(json!({ "id": 1, "method": method, "params": params }).to_string())).unwrap();
        let reply = self.take(|message| message["id"] == 1);
        reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone()
    }

    fn event(&mut self, method: &str) -> Value {
        self.take(|message| message["method"] == method)["params"].clone()
    }

    /// Yields the pause that follows, which is at this line, counting from one.
    #[track_caller]
    fn go(&mut self, method: &str, line: u32) -> Value {
        self.call(method, json!({}));
        let pause = self.event("Debugger.paused");
        assert_eq!(pause["callFrames"][0]["location"]["lineNumber"], line - 1, "{pause}");
        pause
    }

    fn variables(&mut self, scope: &Value) -> Value {
        let all = self
            .call("Runtime.getProperties", json!({ "objectId": scope["object"]["objectId"], "ownProperties": true }));
        items(&all["result"]).iter().map(|it| (it["name"].as_str().unwrap(), it["value"]["value"].clone())).collect()
    }
}

#[test]
fn a_session_works_alike_in_every_tier() {
    let program = format!("{REPOSITORY}/tests/tools/inputs/counter.js");
    for flag in ["--jitless", "--eager-tier-up", "--no-cache"] {
        let debuggee = Debuggee::start(&[flag, "--inspect-brk=0", &program]);
        let mut client = debuggee.attach();
        assert_eq!(client.go("Runtime.runIfWaitingForDebugger", 11)["reason"], "Break on start");
        client.call(
            "Debugger.setBreakpointByUrl",
            json!({ "urlRegex": "counter", "lineNumber": 5, "condition": "scale > 0" }),
        );
        client.go("Debugger.resume", 13);
        let pause = client.go("Debugger.resume", 6);
        let scopes = items(&pause["callFrames"][0]["scopeChain"]);
        assert_eq!(
            Vec::from_iter(scopes.iter().map(|it| &it["type"])),
            ["block", "local", "closure", "module", "global"]
        );
        let expected = [json!({ "turn": 0 }), json!({ "scale": 2, "before": 0 }), json!({ "step": 3, "count": 0 })];
        assert_eq!([0, 1, 2].map(|index| client.variables(&scopes[index])), expected);
        assert_eq!(pause["callFrames"][1]["location"]["lineNumber"], 13);
        let sum = client
            .call("Debugger.evaluateOnCallFrame", json!({ "callFrameId": "0", "expression": "(step = 10) + scale" }));
        assert_eq!(sum["result"]["value"], 12);
        for line in [5, 5, 8] {
            client.go("Debugger.stepOver", line);
        }
        assert_eq!(client.go("Debugger.stepOver", 9)["callFrames"][0]["returnValue"]["value"], 20);
        client.go("Debugger.stepOut", 22);
        assert_eq!(client.event("Runtime.consoleAPICalled")["args"][2]["preview"]["properties"][0]["name"], "exact");
        client.go("Debugger.stepInto", 16);
        client.go("Debugger.stepOver", 18);
        client.call("Debugger.setPauseOnExceptions", json!({ "state": "uncaught" }));
        assert_eq!(client.go("Debugger.resume", 20)["data"]["className"], "RangeError");
        client.call("Debugger.resume", json!({}));
        client.event("Runtime.executionContextDestroyed");
    }
}

#[test]
fn a_running_or_waiting_program_answers_and_can_be_paused() {
    let debuggee =
        Debuggee::start(&["--gc-stress", "--inspect=0", "-e", "console.log('early'); setTimeout(() => {}, 1e6)"]);
    let mut client = debuggee.attach();
    assert_eq!(client.event("Runtime.consoleAPICalled")["args"][0]["value"], "early");
    let late = json!({ "expression": "await new Promise(done => setTimeout(done, 1, [7]))", "replMode": true, "returnByValue": true });
    assert_eq!(client.call("Runtime.evaluate", late)["result"]["value"], json!([7]));
    let typed = client.call("Runtime.evaluate", json!({ "expression": "process.exit()", "throwOnSideEffect": true }));
    assert_eq!(typed["exceptionDetails"]["exception"]["className"], "EvalError");

    let debuggee = Debuggee::start(&["--inspect=0", "-e", "for (;;);"]);
    debuggee.attach().go("Debugger.pause", 1);
}

#[test]
fn only_a_local_host_name_and_the_right_path_get_in() {
    let debuggee = Debuggee::start(&["--inspect-brk=0", "-e", ""]);
    let get = |path: &str, host: &str| {
        let (mut stream, mut reply) = (debuggee.connect(), String::new());
        stream
            .write_all(format!("GET {path} HTTP/1.1\r\nHost: {host}\r\nSec-WebSocket-Key: a\r\n\r\n").as_bytes())
            .unwrap();
        stream.read_to_string(&mut reply).unwrap();
        reply
    };
    let path = &debuggee.url[debuggee.url.rfind('/').unwrap()..];
    assert!(debuggee.url.starts_with("ws://127.0.0.1:") && get("/json/list", "localhost").contains(&debuggee.url));
    for (path, host, status) in
        [("/json", "localhost.example", "403"), (path, "example.test:80", "403"), ("/", "localhost", "404")]
    {
        assert!(get(path, host).starts_with(&format!("HTTP/1.1 {status}")));
    }
}
