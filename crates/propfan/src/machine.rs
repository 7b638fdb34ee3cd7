//! What the machine has to offer.

/// The bytes of memory in the machine or, if that is less, in the process's container.
pub fn memory() -> usize {
    // SAFETY: `sysconf` only reads its argument.
    let [pages, page_size] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    let physical = (pages as usize).saturating_mul(page_size as usize);
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let container = limits.into_iter().find_map(|path| std::fs::read_to_string(path).ok());
    container.and_then(|limit| limit.trim().parse().ok()).map_or(physical, |limit| physical.min(limit))
}
