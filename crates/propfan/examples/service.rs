//! A tokio service that compiles its handler once, and gives each request a fresh runtime.

use std::time::Duration;

use propfan::{Error, ErrorClass, Function, Promise, Result, Runtime, Script, Serde};
use serde::{Deserialize, Serialize};

const HANDLER: &str = "
    async request => {
        globalThis.served = (globalThis.served ?? 0) + 1;
        if (request.path === '/stuck') await new Promise(() => {});
        try {
            const names = await Promise.all(request.users.map(id => findUser(id)));
            return { status: 200, body: `request ${served} greets ${names.join(' and ')}` };
        } catch (error) {
            return { status: 404, body: error.message };
        }
    }";

#[derive(Serialize)]
struct Request {
    path: &'static str,
    users: Vec<usize>,
}

#[derive(Deserialize)]
struct Response {
    status: u16,
    body: String,
}

/// Stands for a query to a database.
async fn find_user(id: usize) -> Result<&'static str> {
    tokio::time::sleep(Duration::from_millis(1)).await;
    ["Ada", "Grace"].get(id).copied().ok_or_else(|| Error::new(ErrorClass::RangeError, format_args!("no user {id}")))
}

async fn serve(handler: Script, request: Request) -> Result<Response> {
    let mut js = Runtime::builder().memory_limit(16 << 20).time_limit(Duration::from_secs(5)).build();
    js.set_async_function("findUser", find_user)?;
    let promise: Promise = handler.eval::<Function>(&mut js)?.call(&mut js, (Serde(request),))?;
    promise.wait(&mut js).await.map(|Serde(response)| response)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let handler = Script::compile("handler.js", HANDLER)?;
    let exchanges = [
        ("/greet", vec![0, 1], "200 request 1 greets Ada and Grace"),
        ("/greet", vec![1], "200 request 1 greets Grace"),
        ("/greet", vec![7], "404 no user 7"),
        ("/stuck", vec![], "500 Stalled"),
    ];
    tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
        // The futures are `Send`, so a scheduler with many threads serves as well.
        let start = |(path, users, expected)| (tokio::spawn(serve(handler.clone(), Request { path, users })), expected);
        for (task, expected) in exchanges.map(start) {
            let answer = match task.await? {
                Ok(Response { status, body }) => format!("{status} {body}"),
                Err(error) => format!("500 {:?}", error.kind()),
            };
            println!("{answer}");
            assert_eq!(answer, expected);
        }
        Ok(())
    })
}

#[test]
fn runs() -> Result<(), Box<dyn std::error::Error>> {
    main()
}
