//! Completion scripts for shells. They take their words from the help text.

pub const HELP: &str = include_str!("help.txt");

/// Without their dashes.
fn flags() -> Vec<&'static str> {
    let words = HELP.split(|character: char| !character.is_ascii_alphabetic() && character != '-');
    let mut flags: Vec<_> = words.filter_map(|word| word.strip_prefix("--")).filter(|name| !name.is_empty()).collect();
    flags.sort_unstable();
    flags.dedup();
    flags
}

pub fn script(shell: &str) -> Option<String> {
    const COMMANDS: &str = "ast cache completions explain";
    let each = |before: &str| flags().iter().map(|flag| format!("{before}{flag}")).collect::<String>();
    Some(match shell {
        "bash" => format!("complete -o plusdirs -f -W '{COMMANDS}{}' propfan\n", each(" --")),
        "zsh" => format!("#compdef propfan\ncompadd -- {COMMANDS}{}\n_files\n", each(" --")),
        "fish" => format!(
            "complete -c propfan -n __fish_use_subcommand -a '{COMMANDS}'\ncomplete -c propfan{}\n",
            each(" -l ")
        ),
        _ => return None,
    })
}
