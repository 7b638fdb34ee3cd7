//! Child processes, signals and the standard streams.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::{PROPFAN, Project, run};

#[test]
fn children_are_fed_read_and_waited_for() {
    let main = "const { spawn, spawnSync, execSync, exec } = require('child_process'), { once } = require('events');
        const big = Buffer.alloc(1 << 19, 'x');
        console.log(spawnSync('cat', { input: big }).stdout.length, spawnSync('sleep', ['9'], { timeout: 10 }).error.code, spawnSync('no such').error.code);
        execSync('echo $A; pwd', { env: { A: 1 }, cwd: '/', stdio: 'inherit' });
        (async () => {
            const cat = spawn('cat'); cat.stdin.end(big);
            console.log(Buffer.concat(await cat.stdout.toArray()).length);
            await require('util').promisify(exec)('echo out; exit 3').catch(({ code, stdout }) => console.log(code, [stdout]));
            const sleep = spawn('sleep', ['9']); sleep.kill();
            console.log(await once(sleep, 'close'), (await once(spawn('no such'), 'error'))[0].message);
            const deaf = spawn('sh', ['-c', 'exec 0<&-; exec sleep 9']); deaf.stdin.write(big);
            console.log((await once(deaf.stdin, 'error'))[0].code, deaf.kill());
        })();";
    let expected =
        "524288 ETIMEDOUT ENOENT\n1\n/\n524288\n3 [ 'out\\n' ]\n[ null, 'SIGTERM' ] spawn no such ENOENT\nEPIPE true\n";
    Project::new("children", &[("main.js", main)]).run(&["main.js"]).prints(0, expected);
}

#[test]
fn a_fork_exchanges_messages() {
    let main = "if (process.send) process.once('message', (n) => process.send([n + 1, process.argv[2], process.execArgv]));
        else require('child_process').fork(__filename, ['word']).on('message', console.log).on('close', console.log).send(1);";
    Project::new("fork", &[("main.js", main)])
        .run(&["--jitless", "main.js"])
        .prints(0, "[ 2, 'word', [ '--jitless' ] ]\n0 null\n");
}

#[test]
fn a_signal_is_an_event_only_while_it_has_a_listener() {
    let code = "setTimeout(() => {}, 9000); const send = () => process.kill(process.pid);
        process.once('SIGTERM', (name) => { for (let i = 0; i < 99; i++) console.log(name); send() }); send();";
    let output = Command::new(PROPFAN).args(["-e", code]).output().unwrap();
    assert_eq!((output.status.signal(), output.stdout), (Some(15), "SIGTERM\n".repeat(99).into_bytes()));
}

#[test]
fn output_arrives_during_a_long_task_and_a_closed_pipe_is_quiet() {
    let code = "for (let i = 0; i < 100; i++) process.stdout.write(`${i}\n`); for (;;) if (fs.existsSync('closed')) console.log('more')";
    let project = Project::new("closed-pipe", &[("main.js", "")]);
    _ = std::fs::remove_file(project.0.join("closed"));
    let mut command = Command::new(PROPFAN);
    command.args(["--timeout=20", "-e", code]).current_dir(&project.0);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().nth(99).unwrap().unwrap(), "99");
    std::fs::write(project.0.join("closed"), "").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.signal(), output.stderr), (Some(13), Vec::new()));
}

#[test]
fn paused_input_does_not_keep_a_program_alive() {
    let code = "const lines = readline.createInterface(process.stdin).on('line', (line) => (console.log(line), lines.close()))";
    let mut child = Command::new(PROPFAN)
        .args(["--timeout=20", "-e", code])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut text) = (child.stdin.take().unwrap(), String::new());
    std::io::Write::write_all(&mut input, b"one\r\n").unwrap();
    child.stdout.take().unwrap().read_to_string(&mut text).unwrap();
    assert_eq!((child.wait().unwrap().code(), text.as_str()), (Some(0), "one\n"));
}

#[test]
fn the_console_writes_through_standard_output() {
    run(&["-e", "const { write } = process.stdout; process.stdout.write = (text) => write.call(process.stdout, `>${text}`); console.log(1)"]).prints(0, ">1\n");
}
