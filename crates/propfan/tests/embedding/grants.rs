//! What the host grants and controls.

use std::sync::{Arc, Mutex};
use std::time::{Duration, UNIX_EPOCH};

use propfan::{ErrorKind, FileAccess, Promise, Result, Runtime};

#[test]
fn the_console_shows_any_value() -> Result<()> {
    let (mut js, (lines, shown)) = (Runtime::new(), std::sync::mpsc::channel());
    js.enable_console(move |level, line| lines.send(format!("{level}: {line}")).expect("the test listens"))?;
    js.eval::<()>("console.log('a', 1, { b: [null] }, undefined); console.warn(new TypeError('x'))")?;
    js.eval::<()>("const loop = {}; loop.loop = loop; console.info(loop, Symbol('s'), 1n)")?;
    let shown: Vec<_> = shown.try_iter().collect();
    assert_eq!(shown[0], r#"log: a 1 {"b":[null]} undefined"#);
    assert!(shown[1].starts_with("warn: TypeError: x\n    at"), "{shown:?}");
    assert!(shown[2].contains("Symbol(s) 1"), "{shown:?}");
    Ok(())
}

#[test]
fn timers_run_in_order_and_under_the_limits() -> Result<()> {
    let mut js = Runtime::builder().memory_limit(8 << 20).build();
    js.enable_timers()?;
    js.eval::<()>(
        "var log = [], ticks = setInterval(() => log.push('tick') === 4 && clearInterval(ticks), 1);
        clearTimeout(setTimeout(() => log.push('never')));
        queueMicrotask(() => log.push('job'));
        log.push('script')",
    )?;
    js.run_until_idle()?;
    assert_eq!(js.eval::<Vec<String>>("log")?, ["script", "job", "tick", "tick"]);
    assert_eq!(js.eval::<Promise>("new Promise(resolve => setTimeout(resolve, 1, 7))")?.finish::<u8>(&mut js)?, 7);
    let never: Promise = js.eval("new Promise(() => {})")?;
    assert_eq!(never.finish::<()>(&mut js).unwrap_err().kind(), ErrorKind::Stalled);
    assert_eq!(js.eval::<()>("for (;;) setTimeout(isNaN, 1e9)").unwrap_err().kind(), ErrorKind::OutOfMemory);
    js.run_until_idle()?;

    js.eval::<()>("setTimeout(isNaN, 1e9)")?;
    js.set_time_limit(Some(Duration::from_millis(20)));
    assert_eq!(js.run_until_idle().unwrap_err().kind(), ErrorKind::TimedOut);
    Ok(())
}

#[test]
fn files_stay_in_their_folder() -> Result<(), Box<dyn std::error::Error>> {
    let base = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("files-{}", std::process::id()));
    let folder = base.join("granted");
    std::fs::create_dir_all(&folder)?;
    std::fs::write(base.join("other"), "")?;
    std::fs::write(folder.join("marked"), "\u{FEFF}text")?;
    std::os::unix::fs::symlink(base.join("other"), folder.join("link"))?;
    std::os::unix::fs::symlink(base.join("absent"), folder.join("loose"))?;

    let mut js = Runtime::new();
    js.enable_files(&folder, FileAccess::Read)?;
    assert_eq!(js.eval::<String>("files.readText('./marked') + typeof files.write")?, "textundefined");
    js.enable_files(&folder, FileAccess::ReadWrite)?;
    assert_eq!(js.eval::<u8>("files.write('new', Uint8Array.of(1, 2)); files.readBytes('new')[1]")?, 2);
    assert_eq!(js.eval::<Vec<String>>("files.list('.')")?, ["link", "loose", "marked", "new"]);
    for path in ["../other", "link", "loose", "", &base.join("other").display().to_string()] {
        assert!(js.eval::<()>(&format!("files.readText({path:?})")).is_err(), "{path}");
        assert!(js.eval::<()>(&format!("files.write({path:?}, 'x')")).is_err(), "{path}");
    }
    assert!(!base.join("absent").exists());
    Ok(std::fs::remove_dir_all(base)?)
}

#[test]
fn the_host_sets_clock_zone_and_seed() -> Result<()> {
    let run = |seed| {
        let builder = Runtime::builder().clock(|| UNIX_EPOCH + Duration::from_secs(60)).random_seed(seed);
        let source = "[Date.now(), new Date().getHours(), new Date(1970, 0, 1).getTime(), Math.random()]";
        builder.time_zone("JST-9").build().eval::<Vec<f64>>(source)
    };
    assert_eq!(run(1)?[..3], [60_000.0, 9.0, -9.0 * 3.6e6]);
    assert_eq!(run(1)?, run(1)?);
    assert_ne!(run(1)?, run(2)?);
    let refusal = Runtime::builder().time_zone("Mars/Olympus").try_build().err().expect("there is no such zone");
    assert!(refusal.to_string().contains("Mars/Olympus"), "{refusal}");
    Ok(())
}

#[test]
fn unhandled_rejections_reach_the_hook() -> Result<()> {
    let (mut js, seen) = (Runtime::new(), Arc::new(Mutex::new(Vec::new())));
    let log = seen.clone();
    js.on_unhandled_rejection(move |_, error| {
        log.lock().expect("nothing panics").push(error.to_string());
        Ok(())
    });
    js.eval::<()>("Promise.reject(new Error('caught')).catch(() => {}); Promise.reject(new Error('lost'))")?;
    let returned: Promise = js.eval("Promise.reject(new Error('returned'))")?;
    assert_eq!(returned.finish::<()>(&mut js).unwrap_err().to_string(), "Error: returned");
    assert_eq!(*seen.lock().expect("nothing panics"), ["Error: lost"]);
    js.on_unhandled_rejection(|_, error| Err(error));
    assert_eq!(js.eval::<u8>("(async () => { await 0; null.x })(); 1").unwrap_err().kind(), ErrorKind::Thrown);
    Ok(())
}
