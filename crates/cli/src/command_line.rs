//! What the user asked for.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Error, Parser};
use propfan_host::flags::{EngineFlags, value_of};

pub enum Task {
    File(PathBuf),
    Text { text: String, print: bool },
    StandardInput,
    Scripts { scripts: Vec<PathBuf>, module: Option<PathBuf> },
    Help,
    Version,
}

pub struct CommandLine {
    pub task: Task,
    /// The program's own.
    pub arguments: Vec<String>,
    pub engine: EngineFlags,
    pub timeout: Option<Duration>,
    pub expose_gc: bool,
}

fn text_of(word: OsString) -> String {
    word.to_string_lossy().into_owned()
}

fn scripts_of(task: &mut Option<Task>) -> Result<(&mut Vec<PathBuf>, &mut Option<PathBuf>), Error> {
    match task.get_or_insert(Task::Scripts { scripts: Vec::new(), module: None }) {
        Task::Scripts { scripts, module } => Ok((scripts, module)),
        _ => Err("--script and --module cannot be combined with -e or -p".into()),
    }
}

impl CommandLine {
    pub fn parse(mut parser: Parser) -> Result<CommandLine, Error> {
        let (mut task, mut arguments) = (None, Vec::new());
        let (mut engine, mut timeout, mut expose_gc) = (EngineFlags::default(), None, false);
        loop {
            if task.is_some() && parser.try_raw_args().and_then(|mut rest| rest.next_if(|word| word == "--")).is_some()
            {
                break;
            }
            let Some(argument) = parser.next()? else { break };
            match argument {
                Short(flag @ ('e' | 'p')) if task.is_none() => {
                    task = Some(Task::Text { text: text_of(parser.value()?), print: flag == 'p' });
                }
                Short('h') | Long("help") => task = Some(Task::Help),
                Short('v') | Long("version") => task = Some(Task::Version),
                Long("script") => _ = scripts_of(&mut task)?,
                Long("module") => *scripts_of(&mut task)?.1 = Some(parser.value()?.into()),
                Long("expose-gc") => expose_gc = true,
                // Nothing is cached, so this always holds.
                Long("no-cache") => {}
                Long("timeout") => {
                    let duration = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
                    timeout = Some(value_of("timeout", &mut parser, "a number of seconds", duration)?);
                }
                Long(name) => engine.take(&String::from(name), &mut parser)?,
                Short(_) => return Err(argument.unexpected()),
                Value(word) => {
                    match &mut task {
                        Some(Task::Scripts { scripts, .. }) => {
                            scripts.push(word.into());
                            continue;
                        }
                        Some(_) => arguments.push(text_of(word)),
                        None if word == "-" => task = Some(Task::StandardInput),
                        None => task = Some(Task::File(word.into())),
                    }
                    break;
                }
            }
        }
        arguments.extend(parser.raw_args()?.map(text_of));
        let task = match task {
            Some(Task::Scripts { scripts, module: None }) if scripts.is_empty() => Err("--script needs a file")?,
            Some(task) => task,
            None if std::io::IsTerminal::is_terminal(&std::io::stdin()) => Err("no program to run")?,
            None => Task::StandardInput,
        };
        Ok(CommandLine { task, arguments, engine, timeout, expose_gc })
    }
}
