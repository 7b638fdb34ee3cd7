//! Imports and exports, of which the engine's tree has only the declarations.

use super::{Field, Walker, node};
use crate::ast::{Stmt, StmtKind};
use crate::scanner::Kind;

impl<'a> Walker<'a, '_> {
    fn braced_list(&mut self, mut item: impl FnMut(&mut Self) -> Field) -> Vec<Field> {
        self.skip(1);
        let mut items = Vec::new();
        while !self.eat(Kind::RightBrace) {
            items.push(item(self));
            self.eat(Kind::Comma);
        }
        items
    }

    /// `first as second`, or one name that is both.
    fn specifier(&mut self, kind: &'static str, names: [&'static str; 2]) -> Field {
        let (start, first, index) = (self.position(), self.leaf(), self.tree.nodes.len() as u32 - 1);
        let second = if self.at(Kind::Identifier) { self.after(1, Self::leaf) } else { Field::Node(index) };
        self.add(kind, self.since(start), names.into_iter().zip([first, second]).collect())
    }

    /// The module's name, and any attributes.
    fn request(&mut self) -> [(&'static str, Field); 2] {
        let attribute = |this: &mut Self| node!(this, "ImportAttribute", this.position(), "key": this.leaf(), "value": this.after(1, Self::leaf));
        let source = self.leaf();
        let attributes = if self.eat(Kind::With) { self.braced_list(attribute) } else { Vec::new() };
        [("source", source), ("attributes", attributes.into())]
    }

    pub(super) fn import_declaration(&mut self) -> Field {
        let (start, mut specifiers) = (self.position(), Vec::new());
        self.skip(1);
        while !self.at(Kind::String) {
            if self.at(Kind::LeftBrace) {
                specifiers.extend(self.braced_list(|this| this.specifier("ImportSpecifier", ["imported", "local"])));
            } else {
                let (kind, words) =
                    if self.at(Kind::Mul) { ("ImportNamespaceSpecifier", 2) } else { ("ImportDefaultSpecifier", 0) };
                specifiers.push(node!(self, kind, self.position(), "local": self.after(words, Self::leaf)));
            }
            // A comma, or `from`.
            self.skip(1);
        }
        let [source, attributes] = self.request();
        self.terminated("ImportDeclaration", start, [("specifiers", specifiers.into()), source, attributes])
    }

    pub(super) fn export_declaration(&mut self, statement: &Stmt<'a>) -> Field {
        let start = self.position();
        self.skip(1);
        if self.eat(Kind::Default) {
            let is_expression = matches!(statement.kind, StmtKind::Initialize { .. }) && !self.at(Kind::Class);
            let declaration = self.statement(statement);
            self.skip((is_expression && self.at(Kind::Semicolon)).into());
            return node!(self, "ExportDefaultDeclaration", start, "declaration": declaration);
        }
        if self.eat(Kind::Mul) {
            let exported = (self.scanner.text() == b"as").then(|| self.after(1, Self::leaf));
            self.skip(1);
            let [source, attributes] = self.request();
            return self.terminated("ExportAllDeclaration", start, [("exported", exported.into()), source, attributes]);
        }
        if !self.at(Kind::LeftBrace) {
            return node!(self, "ExportNamedDeclaration", start, "declaration": self.statement(statement),
                "specifiers": Vec::new(), "source": None, "attributes": Vec::new());
        }
        let specifiers = self.braced_list(|this| this.specifier("ExportSpecifier", ["local", "exported"]));
        let [source, attributes] = if self.position() < statement.span.end && self.eat(Kind::Identifier) {
            self.request()
        } else {
            [("source", Field::Null), ("attributes", Vec::new().into())]
        };
        let fields = [("declaration", Field::Null), ("specifiers", specifiers.into()), source, attributes];
        self.terminated("ExportNamedDeclaration", start, fields)
    }
}
