//! Parsing a whole source eagerly, for the tools that show its syntax or name its variables.

use std::io::{self, Write};

use propfan_syntax::estree::Tree;
use propfan_syntax::{Arena, Error, Goal, LineTable, Options, Parsed};

/// As deep as a program's own source may nest. The walk over the tree has the rest of its thread's stack.
const PARSER_STACK: usize = 8 << 20;
const THREAD_STACK: usize = 32 * PARSER_STACK;

/// A source does not record what it was compiled as, so these are tried until one fits.
pub const COMMON_JS: Goal<'static> = Goal::FunctionBody(&["exports", "require", "module", "__filename", "__dirname"]);
pub const HOST_MODULE: Goal<'static> = Goal::FunctionBody(&["builtin", "natives", "shared"]);

pub fn with_tree<R: Send>(
    text: &[u8],
    goal: Goal<'static>,
    work: impl FnOnce(&Parsed<'_>, Tree) -> R + Send,
) -> Result<R, Error> {
    let parse = || {
        let (arena, stack_limit) = (Arena::new(), propfan_heap::native_stack_pointer() - PARSER_STACK);
        let options =
            Options { stack_limit, validate_regexp: propfan_bytecode::validate_regexp, eager: true, debug: false };
        let parsed = propfan_syntax::parse(&arena, text, goal, &options)?;
        Ok(work(&parsed, Tree::new(text, &parsed)))
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(THREAD_STACK).spawn_scoped(scope, parse);
        let refusal = |error: io::Error| Error {
            kind: propfan_syntax::ErrorKind::TooDeep,
            message: error.to_string().into(),
            position: 0,
        };
        thread.map_err(refusal)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// A source's syntax as ESTree has it.
pub struct SyntaxTree<'t> {
    text: &'t str,
    tree: Tree,
}

impl<'t> SyntaxTree<'t> {
    /// The error says what is wrong, and where in the source called `name`.
    pub fn parse(name: &str, text: &'t str, is_module: bool) -> Result<SyntaxTree<'t>, String> {
        let goal = if is_module { Goal::Module } else { Goal::Script };
        let tree = with_tree(text.as_bytes(), goal, |_, tree| tree).map_err(|error| {
            let place = LineTable::default().locate(text.as_bytes(), error.position);
            let class = if error.kind == propfan_syntax::ErrorKind::Syntax { "SyntaxError" } else { "RangeError" };
            format!("{class}: {error}\n    at {name}:{}:{}", place.line + 1, place.column + 1)
        })?;
        Ok(SyntaxTree { text, tree })
    }

    /// Writes the JSON that acorn gives.
    pub fn write(&self, is_indented: bool, out: &mut dyn Write) -> io::Result<()> {
        self.tree.write_json(self.text.as_bytes(), is_indented, out)
    }
}
