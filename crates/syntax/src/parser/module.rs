//! Import and export declarations. They stand only at the top of a module, which is never preparsed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::TreeBuilder;
use super::statement::Place;
use super::{Parse, Parser, StmtNode};
use crate::ast::{DeclarationKind, StmtKind, Target, TargetKind};
use crate::scanner::Kind;
use crate::{
    Error, ImportEntry, IndirectExport, LocalExport, ModuleRecord, ModuleRequest, Name, Names, ScopeId, Scopes, VarKind,
};

/// `local as exported`, where the local name is the module's own or, before `from`, another's.
struct ExportSpecifier {
    local: Name,
    exported: Name,
    position: u32,
}

/// A module's record before its variables have slots.
#[derive(Default)]
pub(super) struct ModuleItems {
    record: ModuleRecord,
    request_indices: FxHashMap<ModuleRequest, u32>,
    exported: FxHashSet<Name>,
    exports: Vec<ExportSpecifier>,
}

impl ModuleItems {
    pub fn finish(self, scopes: &Scopes, scope: ScopeId, names: &Names) -> Result<ModuleRecord, Error> {
        let Self { mut record, exports, .. } = self;
        let slots: FxHashMap<Name, u32> =
            scopes.variables(scope).filter_map(|(_, variable)| Some((variable.name, variable.slot?))).collect();
        record.imports.iter_mut().for_each(|import| import.slot = slots[&import.local]);
        let imports: FxHashMap<Name, &ImportEntry> =
            record.imports.iter().map(|import| (import.local, import)).collect();
        for ExportSpecifier { local, exported, position } in exports {
            if let Some(&&ImportEntry { request, imported, .. }) = imports.get(&local) {
                record.indirect_exports.push(IndirectExport { exported, request, imported, position });
            } else if let Some(&slot) = slots.get(&local) {
                record.local_exports.push(LocalExport { exported, slot });
            } else {
                return Err(Error::syntax(
                    position,
                    format!("Export '{}' is not defined in module", names.display(local)),
                ));
            }
        }
        Ok(record)
    }
}

impl<'a> Parser<'a, '_> {
    pub(super) fn module_item(&mut self, items: &mut ModuleItems) -> Parse<StmtNode<'a, TreeBuilder>> {
        let start = self.position();
        if self.at(Kind::Import) && !matches!(self.scanner.peek().kind, Kind::LeftParen | Kind::Dot) {
            self.import_declaration(items)?;
        } else if !self.eat(Kind::Export) {
            return self.statement(TreeBuilder, Place::List);
        } else if self.at(Kind::Mul) {
            self.export_all(items)?;
        } else if self.at(Kind::LeftBrace) {
            self.export_list(items)?;
        } else {
            return self.export_declaration(items);
        }
        self.semicolon()?;
        Ok(self.stmt(TreeBuilder, start, |_| StmtKind::Empty))
    }

    fn import_declaration(&mut self, items: &mut ModuleItems) -> Parse<()> {
        self.advance();
        let first = items.record.imports.len();
        if !self.at(Kind::String) {
            let has_default = !matches!(self.kind(), Kind::Mul | Kind::LeftBrace);
            if has_default {
                self.import_binding(items, Some(Name::DEFAULT), self.position())?;
            }
            if !has_default || self.eat(Kind::Comma) {
                self.import_list(items)?;
            }
            self.expect_word("from")?;
        }
        let request = self.module_request(items)?;
        items.record.imports[first..].iter_mut().for_each(|import| import.request = request);
        Ok(())
    }

    fn import_list(&mut self, items: &mut ModuleItems) -> Parse<()> {
        if self.eat(Kind::Mul) {
            self.expect_word("as")?;
            return self.import_binding(items, None, self.position());
        }
        self.expect(Kind::LeftBrace)?;
        while !self.eat(Kind::RightBrace) {
            let first = self.scanner.token;
            let imported = self.export_name()?;
            if !self.eat_word("as") {
                self.scanner.token = first;
            }
            self.import_binding(items, Some(imported), first.start)?;
            self.separator(Kind::RightBrace)?;
        }
        Ok(())
    }

    fn import_binding(&mut self, items: &mut ModuleItems, imported: Option<Name>, position: u32) -> Parse<()> {
        let local = self.binding_identifier()?;
        self.binder.declare(local, if imported.is_some() { VarKind::Import } else { VarKind::Const }, position);
        items.record.imports.push(ImportEntry { request: 0, imported, local, slot: 0, position });
        Ok(())
    }

    fn string(&mut self) -> Parse<Name> {
        if self.at(Kind::String) { self.word_or_string() } else { self.unexpected() }
    }

    fn word_or_string(&mut self) -> Parse<Name> {
        if !self.kind().is_word() && !self.at(Kind::String) {
            return self.unexpected();
        }
        self.check_strict_literal()?;
        Ok(TreeBuilder.get(self.take_name(TreeBuilder)))
    }

    /// <https://tc39.es/ecma262/#prod-ModuleExportName>
    fn export_name(&mut self) -> Parse<Name> {
        let position = self.position();
        let name = self.word_or_string()?;
        if str::from_utf8(self.binder.names.bytes(name)).is_err() {
            return self.fail_at(position, "Invalid module export name: contains unpaired surrogate");
        }
        Ok(name)
    }

    /// A specifier and its attributes. Gives the index of the request.
    fn module_request(&mut self, items: &mut ModuleItems) -> Parse<u32> {
        let specifier = self.string()?;
        let (mut attributes, mut keys) = (Vec::new(), FxHashSet::default());
        if self.eat(Kind::With) {
            self.expect(Kind::LeftBrace)?;
            while !self.eat(Kind::RightBrace) {
                let position = self.position();
                let key = self.word_or_string()?;
                if !keys.insert(key) {
                    return self.fail_naming(position, "Import attributes have duplicate key '{}'", key);
                }
                self.expect(Kind::Colon)?;
                attributes.push((key, self.string()?));
                self.separator(Kind::RightBrace)?;
            }
        }
        attributes.sort_by_key(|&(key, _)| self.binder.names.bytes(key));
        Ok(*items.request_indices.entry(ModuleRequest { specifier, attributes }).or_insert_with_key(|request| {
            items.record.requests.push(request.clone());
            items.record.requests.len() as u32 - 1
        }))
    }

    fn claim_export(&mut self, items: &mut ModuleItems, exported: Name, position: u32) -> Parse<()> {
        if items.exported.insert(exported) {
            Ok(())
        } else {
            self.fail_naming(position, "Duplicate export of '{}'", exported)
        }
    }

    fn export_all(&mut self, items: &mut ModuleItems) -> Parse<()> {
        let position = self.position();
        self.advance();
        let exported = if self.eat_word("as") { Some(self.export_name()?) } else { None };
        self.expect_word("from")?;
        let request = self.module_request(items)?;
        let Some(exported) = exported else {
            items.record.star_exports.push(request);
            return Ok(());
        };
        items.record.indirect_exports.push(IndirectExport { exported, request, imported: None, position });
        self.claim_export(items, exported, position)
    }

    fn export_list(&mut self, items: &mut ModuleItems) -> Parse<()> {
        self.advance();
        let (mut specifiers, mut needs_from) = (Vec::new(), None);
        while !self.eat(Kind::RightBrace) {
            let position = self.position();
            if !matches!(self.kind(), Kind::Identifier | Kind::Async | Kind::Using) {
                needs_from.get_or_insert(position);
            }
            let local = self.export_name()?;
            let exported = if self.eat_word("as") { self.export_name()? } else { local };
            self.claim_export(items, exported, position)?;
            specifiers.push(ExportSpecifier { local, exported, position });
            self.separator(Kind::RightBrace)?;
        }
        if self.eat_word("from") {
            let request = self.module_request(items)?;
            items.record.indirect_exports.extend(specifiers.into_iter().map(
                |ExportSpecifier { local, exported, position }| IndirectExport {
                    exported,
                    request,
                    imported: Some(local),
                    position,
                },
            ));
        } else if let Some(position) = needs_from {
            return self.fail_at(position, "Invalid module export name without 'from' clause");
        } else {
            items.exports.append(&mut specifiers);
        }
        Ok(())
    }

    fn export_declaration(&mut self, items: &mut ModuleItems) -> Parse<StmtNode<'a, TreeBuilder>> {
        let b = TreeBuilder;
        let position = self.position();
        let is_default = self.eat(Kind::Default);
        let (statement, locals) = if self.at_function() || self.at(Kind::Class) {
            let declaration = if self.at(Kind::Class) { Self::class_declaration } else { Self::function_declaration };
            let (statement, name) = declaration(self, b, is_default)?;
            (statement, vec![name])
        } else if is_default {
            let value = self.value(b)?;
            self.semicolon()?;
            self.declare_initialized(Name::DEFAULT, VarKind::Const, position);
            (self.initialization(b, position, Name::DEFAULT, value), vec![Name::DEFAULT])
        } else if let Some(kind @ (DeclarationKind::Var | DeclarationKind::Let | DeclarationKind::Const)) =
            self.declaration_kind()
        {
            let statement = self.variable_statement(b, kind)?;
            let StmtKind::Declaration(declaration) = b.get(statement).kind else {
                unreachable!("a declaration was just parsed")
            };
            (statement, self.bound_names(declaration.declarators.iter().map(|declarator| declarator.target).collect()))
        } else {
            return self.unexpected();
        };
        for local in locals {
            let exported = if is_default { Name::DEFAULT } else { local };
            self.claim_export(items, exported, position)?;
            items.exports.push(ExportSpecifier { local, exported, position });
        }
        Ok(statement)
    }

    /// <https://tc39.es/ecma262/#sec-static-semantics-boundnames>, in no particular order
    fn bound_names(&self, mut targets: Vec<&'a Target<'a>>) -> Vec<Name> {
        let mut names = Vec::new();
        while let Some(target) = targets.pop() {
            match target.kind {
                TargetKind::Identifier { reference, .. } => names.push(self.binder.name(reference)),
                TargetKind::Array { elements, rest } => {
                    targets.extend(elements.iter().flatten().map(|element| element.target).chain(rest))
                }
                TargetKind::Object { properties, rest } => {
                    targets.extend(properties.iter().map(|property| property.element.target).chain(rest))
                }
                TargetKind::Member { .. } | TargetKind::SuperMember(_) | TargetKind::Call(_) => {}
            }
        }
        names
    }
}
