//! The code cache saves work, and never changes a result.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::{PROPFAN, Project};

/// Large and hot enough to have its bytecode and its profile kept.
fn library() -> String {
    let function = |n| {
        format!(
            "exports.f{n} = function (x) {{ const step = {n}; class Box {{ #v = x; get v() {{ return this.#v + base; }} }}
               return x < 0 ? (() => {{ let late = () => step + base; return late() + new Box().v; }})() : x + step; }};\n"
        )
    };
    format!("let base = 1000;\n{}", (0..200).map(function).collect::<String>())
}

const MAIN: &str = "const library = require('./library.js'), x = Number(process.argv[2]);
let sum = 0;
for (let round = 0; round < 3000; round++) for (let n = 0; n < 20; n++) sum += library['f' + n](x);
console.log(sum / 3000);";

struct Cached(Project);

impl Cached {
    fn new(name: &str) -> Cached {
        _ = fs::remove_dir_all(PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name));
        Cached(Project::new(name, &[("main.js", MAIN), ("library.js", &library())]))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.0.join(name)
    }

    fn command(&self, program: &str, words: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(words).current_dir(&self.0.0).env("PROPFAN_CACHE_DIR", self.path("cache"));
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    fn print(&self, words: &[&str]) -> String {
        quiet_output(self.command(PROPFAN, words).output().unwrap())
    }

    #[track_caller]
    fn check(&self) {
        assert_eq!(self.print(&["main.js", "1"]), "210\n");
    }

    fn files(&self) -> Vec<PathBuf> {
        self.path("cache").read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }

    fn contents(&self) -> Vec<Vec<u8>> {
        self.files().iter().map(|file| fs::read(file).unwrap()).collect()
    }
}

#[track_caller]
fn quiet_output(output: std::process::Output) -> String {
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""));
    String::from_utf8(output.stdout).unwrap()
}

fn mode(path: &std::path::Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn is_private_and_settles_after_one_run() {
    let project = Cached::new("cache-settles");
    assert_eq!(project.print(&["--no-cache", "main.js", "1"]), "210\n");
    assert!(!project.path("cache").exists());
    project.check();
    let written = project.contents();
    assert_eq!((written.len(), mode(&project.path("cache"))), (2, 0o700));
    assert!(project.files().iter().all(|file| mode(file) == 0o600));
    project.check();
    assert!(project.contents() == written);
}

#[test]
fn functions_that_never_ran_and_other_types_work_from_it() {
    let project = Cached::new("cache-other-input");
    project.check();
    for _ in 0..2 {
        assert_eq!(project.print(&["main.js", "0.5"]), "200\n");
        assert_eq!(project.print(&["main.js", "-1"]), "40170\n");
    }
}

#[test]
fn modules_work_from_it() {
    let project = Cached::new("cache-modules");
    let text = library().replace("exports.", "export const ") + "export function hoisted() { return base++; }";
    fs::write(project.path("library.mjs"), text).unwrap();
    let main = "import { f7, hoisted } from './library.mjs'; console.log(f7(+process.argv[2]), await hoisted());";
    fs::write(project.path("main.mjs"), main).unwrap();
    let printed = ["1", "1", "-1"].map(|x| project.print(&["main.mjs", x]));
    assert_eq!(printed, ["8 1000\n", "8 1000\n", "2006 1000\n"]);
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let project = Cached::new("cache-edit");
    project.check();
    let path = project.path("library.js");
    let modified = path.metadata().unwrap().modified().unwrap();
    fs::write(&path, library().replace("x + step", "x - step")).unwrap();
    File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    assert_eq!(project.print(&["main.js", "1"]), "-170\n");
}

#[test]
fn a_newly_installed_package_is_found() {
    let main = format!("{MAIN} try {{ console.log(require('extra')); }} catch {{ console.log('none'); }}");
    let project = Cached::new("cache-install");
    fs::write(project.path("main.js"), main).unwrap();
    assert_eq!(project.print(&["main.js", "1"]), "210\nnone\n");
    Project::new("cache-install", &[("node_modules/extra/index.js", "module.exports = 'installed'")]);
    assert_eq!(project.print(&["main.js", "1"]), "210\ninstalled\n");
}

#[test]
fn holds_nothing_that_the_program_computed() {
    let main = format!(
        "{MAIN} const text = JSON.stringify(process.argv[3]) + ';'.repeat(1e5);
         eval(text); Function(text)(); require('vm').runInThisContext(text); module._compile(text, 'made.js');"
    );
    let project = Cached::new("cache-secrets");
    fs::write(project.path("main.js"), main.replace("JSON.stringify", "'globalThis.kept = ' + JSON.stringify"))
        .unwrap();
    project.print(&["main.js", "1", "swordfish"]);
    assert!(!project.contents().is_empty());
    assert!(project.contents().iter().all(|bytes| !String::from_utf8_lossy(bytes).contains("swordfish")));
}

#[test]
fn damaged_files_are_passed_over() {
    let project = Cached::new("cache-damage");
    project.check();
    let whole: Vec<_> = project.files().into_iter().zip(project.contents()).collect();
    let garble =
        |every: usize| move |bytes: &mut Vec<u8>| bytes.iter_mut().rev().step_by(every).for_each(|it| *it ^= 4);
    let spare_count = |bytes: &mut Vec<u8>| bytes.iter_mut().rev().skip(9).step_by(97).for_each(|it| *it ^= 1);
    let damages: [&dyn Fn(&mut _); 5] =
        [&Vec::clear, &|bytes: &mut Vec<u8>| bytes.truncate(bytes.len() / 2), &garble(1), &garble(501), &spare_count];
    for damage in damages {
        for (file, mut bytes) in whole.iter().cloned() {
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        project.check();
    }
}

/// Another build's files have other names and keys, as do those of another program with sources of the same names.
#[test]
fn files_made_for_something_else_are_passed_over() {
    let (project, other) = (Cached::new("cache-ours"), Cached::new("cache-theirs"));
    fs::write(other.path("library.js"), library().replace("x + step", "x - step")).unwrap();
    other.print(&["main.js", "1"]);
    project.check();
    for bytes in other.contents() {
        project.files().iter().for_each(|file| fs::write(file, &bytes).unwrap());
        project.check();
    }
}

#[test]
fn a_killed_writer_leaves_nothing_that_is_read() {
    let project = Cached::new("cache-killed");
    fs::write(project.path("main.js"), format!("{MAIN} while (process.argv[3]);")).unwrap();
    let mut child = project.command(PROPFAN, &["--timeout=60", "main.js", "1", "forever"]).spawn().unwrap();
    while project.files().is_empty() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(project.files().len(), 1);
    (0..2).for_each(|_| project.check());
}

#[test]
fn twenty_runs_at_once() {
    let project = Cached::new("cache-crowd");
    let children: Vec<_> = (0..20).map(|_| project.command(PROPFAN, &["main.js", "1"]).spawn().unwrap()).collect();
    children.into_iter().for_each(|child| assert_eq!(quiet_output(child.wait_with_output().unwrap()), "210\n"));
    project.check();
    assert_eq!(project.files().len(), 2);
}

#[test]
fn a_full_disk_leaves_nothing_behind() {
    let project = Cached::new("cache-full");
    let limited = project.command("sh", &["-c", "ulimit -f 0 && exec \"$0\" main.js 1", PROPFAN]).output();
    assert_eq!((quiet_output(limited.unwrap()).as_str(), project.files().len()), ("210\n", 0));
}

#[test]
fn runs_with_a_folder_that_cannot_be_written_or_with_none() {
    let project = Cached::new("cache-nowhere");
    let below_a_file = project.path("main.js/cache");
    for variables in [vec![("PROPFAN_CACHE_DIR", &below_a_file)], vec![("HOME", &below_a_file)], vec![]] {
        let output = project.command(PROPFAN, &["main.js", "1"]).env_clear().envs(variables).output();
        assert_eq!(quiet_output(output.unwrap()), "210\n");
    }
    project.check();
    fs::set_permissions(project.path("cache"), Permissions::from_mode(0o500)).unwrap();
    assert_eq!(project.print(&["main.js", "-1"]), "40170\n");
    fs::set_permissions(project.path("cache"), Permissions::from_mode(0o700)).unwrap();
}

#[test]
fn a_folder_that_others_can_write_is_not_used() {
    let project = Cached::new("cache-shared");
    fs::create_dir(project.path("cache")).unwrap();
    fs::set_permissions(project.path("cache"), Permissions::from_mode(0o777)).unwrap();
    project.check();
    assert!(project.files().is_empty());
    let refusal = project.command(PROPFAN, &["cache"]).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&refusal).contains("others can write to it"));
}

#[test]
fn its_size_is_bounded_and_only_its_own_files_are_cleared() {
    let project = Cached::new("cache-bound");
    fs::create_dir(project.path("cache")).unwrap();
    fs::set_permissions(project.path("cache"), Permissions::from_mode(0o700)).unwrap();
    fs::write(project.path("cache/notes.txt"), "mine").unwrap();
    File::create(project.path("cache/old.propfan")).unwrap().set_len(600 << 20).unwrap();
    project.check();
    assert!(project.print(&["cache"]).contains(": 2 files, 0."));
    assert!(project.print(&["cache", "clear"]).contains("removed 2 files"));
    assert_eq!(project.files(), [project.path("cache/notes.txt")]);
}
