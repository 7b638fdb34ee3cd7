//! What the programs have made the optimizer do, and what they never have.

use std::collections::BTreeSet;

/// The enums here are the only list of the operations.
const OPERATIONS: &str = include_str!("../../../jit/src/optimizer/ir/op.rs");

#[derive(Default)]
pub struct Coverage {
    events: BTreeSet<String>,
    optimized: u64,
    deoptimized: u64,
}

fn variants(name: &str) -> impl Iterator<Item = String> {
    let header = format!("pub enum {name} {{");
    let lines = OPERATIONS.lines().skip_while(move |&line| line != header).take_while(|&line| line != "}");
    let words = lines.filter_map(|line| line.strip_prefix("    ")?.split(['(', ',', ' ']).next());
    words.filter(|word| word.starts_with(char::is_uppercase)).map(move |word| format!("{name}::{word}"))
}

impl Coverage {
    pub fn add(&mut self, events: BTreeSet<String>) {
        self.optimized += u64::from(!events.is_empty());
        self.deoptimized += u64::from(events.iter().any(|event| event.starts_with("[coverage] taken")));
        self.events.extend(events);
    }

    fn all(&self, what: &str) -> BTreeSet<String> {
        let prefix = format!("[coverage] {what} ");
        self.events.iter().filter_map(|event| event.strip_prefix(&prefix)).map(String::from).collect()
    }

    pub fn print(&self, programs: u64) {
        if self.optimized == 0 {
            return;
        }
        let [optimized, deoptimized] = [self.optimized, self.deoptimized].map(|count| count * 100 / programs);
        println!("  {optimized}% reached the optimizer, and {deoptimized}% deoptimized without being forced to");
        let operations = variants("Op").chain(variants("Condition")).collect();
        for (title, all, reached) in [
            ("operations compiled", operations, self.all("operation")),
            ("exits taken", self.all("exit"), self.all("taken")),
        ] {
            let missing: Vec<_> = all.difference(&reached).map(String::as_str).collect();
            let never = if missing.is_empty() { String::new() } else { format!("; never {}", missing.join(", ")) };
            println!("  {} of {} {title}{never}", all.len() - missing.len(), all.len());
        }
    }
}
