//! What the user asked for.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Error, Parser};
use propfan_host::flags::{EngineFlags, value_of};
use propfan_host::program::Settings;

use crate::tools::{Explanation, Wanted};

pub enum Task {
    File(PathBuf),
    Text {
        text: String,
        print: bool,
    },
    StandardInput,
    Interactive,
    Scripts {
        scripts: Vec<PathBuf>,
        module: Option<PathBuf>,
    },
    Cache {
        clear: bool,
    },
    /// A script for a shell.
    Completions(String),
    Tree {
        file: PathBuf,
        is_module: bool,
    },
    Help,
    Version,
}

pub struct CommandLine {
    pub task: Task,
    pub settings: Settings,
    pub engine: EngineFlags,
    pub timeout: Option<Duration>,
    pub expose_gc: bool,
    pub uses_cache: bool,
    pub tools: Wanted,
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

fn tree_task(words: &[String]) -> Result<Task, Error> {
    let (flags, files): (Vec<_>, Vec<_>) = words.iter().partition(|word| word.starts_with('-'));
    match (flags.iter().find(|&&flag| flag != "--module"), &files[..]) {
        (Some(&flag), _) if flag == "--help" || flag == "-h" => Ok(Task::Help),
        (Some(&flag), _) => Err(Error::UnexpectedOption(flag.clone())),
        (None, [file]) => Ok(Task::Tree { file: file.into(), is_module: !flags.is_empty() || file.ends_with(".mjs") }),
        (None, _) => Err("`propfan ast` takes one file".into()),
    }
}

impl CommandLine {
    pub fn parse(words: &[OsString]) -> Result<CommandLine, Error> {
        let mut parser = Parser::from_args(words);
        let (mut task, mut arguments, mut settings) = (None, Vec::new(), Settings::default());
        let (mut engine, mut timeout, mut expose_gc) = (EngineFlags::default(), None, false);
        let (mut uses_cache, mut tools) = (true, Wanted::default());
        loop {
            if task.is_some() && parser.try_raw_args().and_then(|mut rest| rest.next_if(|word| word == "--")).is_some()
            {
                break;
            }
            let Some(argument) = parser.next()? else { break };
            match argument {
                Short('e' | 'p') | Long("eval" | "print") if task.is_none() => {
                    let print = matches!(argument, Short('p') | Long("print"));
                    let mut text = text_of(parser.value()?);
                    // `-pe CODE` and `-p -e CODE` are other ways to write `-p CODE`.
                    if print && matches!(text.as_str(), "e" | "-e") {
                        text = parser.value().map_or(text, text_of);
                    }
                    task = Some(Task::Text { text, print });
                }
                Short('i') | Long("interactive") if task.is_none() => task = Some(Task::Interactive),
                Short('r') | Long("require") => settings.required.push(text_of(parser.value()?)),
                Short('C') | Long("conditions") => settings.conditions.push(text_of(parser.value()?)),
                // The program's `process` finds these among its flags.
                Long("no-warnings" | "no-deprecation") => {}
                Long("import") => settings.imported.push(text_of(parser.value()?)),
                Short('h') | Long("help") => task = Some(Task::Help),
                Short('v') | Long("version") => task = Some(Task::Version),
                Long("script") => _ = scripts_of(&mut task)?,
                Long("module") => *scripts_of(&mut task)?.1 = Some(parser.value()?.into()),
                Long("expose-gc") => expose_gc = true,
                Long("no-cache") => uses_cache = false,
                Long("timeout") => {
                    let duration = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
                    timeout = Some(value_of("timeout", &mut parser, "a number of seconds", duration)?);
                }
                Short('o') | Long("output") if let Some(explanation) = &mut tools.explanation => {
                    explanation.report = Some(parser.value()?.into());
                }
                Long("json") if let Some(explanation) = &mut tools.explanation => explanation.is_json = true,
                Long(name) if Wanted::is_flag(name) => tools.take(&String::from(name), &mut parser)?,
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
                        None if tools.explanation.is_some() => {
                            task = Some(Task::File(word.into()));
                            continue;
                        }
                        None if word == "explain" => {
                            tools.explanation = Some(Explanation::default());
                            continue;
                        }
                        None => task = Some(Task::File(word.into())),
                    }
                    break;
                }
            }
        }
        arguments.extend(parser.raw_args()?.map(text_of));
        let task = match task {
            Some(Task::Scripts { scripts, module: None }) if scripts.is_empty() => Err("--script needs a file")?,
            Some(task @ Task::Help) => task,
            Some(task @ Task::File(_)) if tools.explanation.is_some() => task,
            _ if tools.explanation.is_some() => Err("`propfan explain` needs a file")?,
            Some(Task::File(word)) if word.as_os_str() == "ast" => tree_task(&arguments)?,
            Some(Task::File(word)) if word.as_os_str() == "cache" => match &arguments[..] {
                [] => Task::Cache { clear: false },
                [word] if word == "clear" => Task::Cache { clear: true },
                _ => Err("`propfan cache` takes only `clear`")?,
            },
            Some(Task::File(word)) if word.as_os_str() == "completions" => Task::Completions(
                crate::completions::script(&arguments.join(" "))
                    .ok_or("`propfan completions` takes `bash`, `zsh` or `fish`")?,
            ),
            Some(task) => task,
            None if std::io::IsTerminal::is_terminal(&std::io::stdin()) => Task::Interactive,
            None => Task::StandardInput,
        };
        let own = words.len().saturating_sub(arguments.len() + usize::from(matches!(task, Task::File(_))));
        (settings.flags, settings.arguments) = (words[..own].iter().cloned().map(text_of).collect(), arguments);
        // A forked child inherits the flags, and must not take over a tool's file or port.
        let is_tools = |flag: &String| {
            flag.strip_prefix("--").and_then(|flag| flag.split('=').next()).is_some_and(Wanted::is_flag)
        };
        settings.flags.retain(|flag| tools.explanation.is_none() && !is_tools(flag));
        tools.check()?;
        let uses_cache = uses_cache && !tools.needs_sources();
        Ok(CommandLine { task, settings, engine, timeout, expose_gc, uses_cache, tools })
    }
}
