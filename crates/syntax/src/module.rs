//! What a module imports and exports. A `request` indexes [`ModuleRecord::requests`], and a `slot`
//! is one of the module's heap scope.

use crate::Name;

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct ModuleRecord {
    /// In source order, without repeats.
    pub requests: Vec<ModuleRequest>,
    pub imports: Vec<ImportEntry>,
    pub local_exports: Vec<LocalExport>,
    /// Includes exports of imported bindings.
    pub indirect_exports: Vec<IndirectExport>,
    /// The requests of `export * from`.
    pub star_exports: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct ModuleRequest {
    pub specifier: Name,
    /// Keys and values, sorted by the key's text.
    pub attributes: Vec<(Name, Name)>,
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct ImportEntry {
    pub request: u32,
    /// `None` for `* as local`, which is a constant: linking stores the namespace in its slot.
    pub imported: Option<Name>,
    pub local: Name,
    /// For a named import, the slot is the linker's to use; references are `Location::Import`.
    pub slot: u32,
    pub position: u32,
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct LocalExport {
    pub exported: Name,
    pub slot: u32,
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct IndirectExport {
    pub exported: Name,
    pub request: u32,
    /// `None` for the namespace.
    pub imported: Option<Name>,
    pub position: u32,
}
