//! Where the command keeps compiled code, and `propfan cache`.

use std::io;

use propfan::CodeCache;

use crate::command_line::Task;

pub fn locate() -> Option<CodeCache> {
    let chosen = std::env::var_os("PROPFAN_CACHE_DIR").filter(|folder| !folder.is_empty());
    chosen.map(CodeCache::new).or_else(|| Some(CodeCache::new(dirs::cache_dir()?.join("propfan"))))
}

/// What the task's files in the cache go by. Programs that are not files share theirs.
pub fn program_name(task: &Task) -> Vec<u8> {
    let path = match task {
        Task::File(path) => Some(path),
        Task::Scripts { scripts, module } => module.as_ref().or(scripts.last()),
        _ => None,
    };
    path.and_then(|path| std::path::absolute(path).ok()).unwrap_or_default().into_os_string().into_encoded_bytes()
}

/// What to print, once the cache has been emptied if that is wanted.
pub fn describe(clear: bool) -> Result<String, String> {
    let cache = locate().ok_or("there is no code cache: neither PROPFAN_CACHE_DIR nor a home folder is set")?;
    let folder = cache.folder().display();
    let explain = |error: io::Error| format!("the code cache in {folder} cannot be used: {error}");
    let usage = cache.usage().map_err(explain)?;
    let held = format!("{} files, {:.1} MB", usage.files, usage.bytes as f64 / f64::from(1 << 20));
    if clear {
        return cache.clear().map_err(explain).map(|()| format!("{folder}: removed {held}\n"));
    }
    Ok(format!("{folder}: {held} of at most {} MB\n", usage.max_bytes >> 20))
}
