//! The syntax of one source, cut into its functions: the tokens, tree and scopes of each, without those of inner ones.

use propfan_syntax::ast::Span;
use propfan_syntax::estree::{Field, Node, Tree};
use propfan_syntax::wtf8::Utf16Offsets;
use propfan_syntax::{Parsed, ScopeId, ScopeKind, VarId, VarKind};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

pub struct Outline {
    pub name: String,
    pub span: Span,
    /// The span that the engine knows it by, which for a constructor is its class's.
    pub engine_span: Span,
    /// The members `tokens`, `tree` and `scopes` of a JSON object.
    pub json: String,
}

#[derive(Default)]
struct Draft {
    name: String,
    span: Span,
    engine_span: Span,
    parent: usize,
    /// A start, an end and a class for each.
    tokens: Vec<u32>,
    /// In preorder: depth, field, type, detail, start, end.
    tree: Vec<(u32, &'static str, &'static str, String, u32, u32)>,
    scopes: Vec<(ScopeId, Span)>,
    /// Each variable that it mentions, or else its name, and where.
    mentions: FxHashMap<Result<VarId, String>, Vec<u32>>,
}

struct Cutter<'t> {
    parsed: &'t Parsed<'t>,
    tree: &'t Tree,
    text: &'t [u8],
    offsets: Utf16Offsets,
    /// In the order of their starts; the first is the top level.
    drafts: Vec<Draft>,
    function_scopes: FxHashMap<u32, Vec<Span>>,
}

pub fn outlines(text: &[u8], parsed: &Parsed<'_>, tree: &Tree) -> Vec<Outline> {
    let mut function_scopes = FxHashMap::<_, Vec<_>>::default();
    for &(_, span) in tree.scopes[..tree.scopes.len() - 1]
        .iter()
        .filter(|&&(scope, _)| parsed.scopes.kind(scope) == ScopeKind::Function)
    {
        function_scopes.entry(span.end).or_default().push(span);
    }
    let mut cutter =
        Cutter { parsed, tree, text, offsets: Utf16Offsets::new(text), drafts: Vec::new(), function_scopes };
    cutter.cut_tree();
    for &(class, span) in &tree.tokens {
        let (owner, token) =
            (cutter.owner(span), [cutter.offsets.of(span.start), cutter.offsets.of(span.end), class as u32]);
        cutter.drafts[owner].tokens.extend(token);
    }
    let mut owners = FxHashMap::default();
    for &(scope, span) in &tree.scopes {
        let is_around =
            parsed.scopes.kind(scope) != ScopeKind::Function && parsed.scopes.kind(scope) != ScopeKind::Body;
        let owner = match parsed.scopes.parent(scope) {
            None => 0,
            // The scope of an object's method has the same span as the method.
            Some(_) => Some(cutter.owner(span))
                .map(|it| if is_around && cutter.drafts[it].span == span { cutter.drafts[it].parent } else { it })
                .unwrap_or(0),
        };
        owners.insert(scope, owner);
        cutter.drafts[owner].scopes.push((scope, span));
    }
    let mut captors = FxHashMap::<VarId, Vec<usize>>::default();
    for &(reference, span) in &tree.references {
        let (mut owner, variable) = (cutter.owner(span), parsed.scopes.variable_of(reference));
        if cutter.is_own_name(owner, span) {
            owner = cutter.drafts[owner].parent;
        }
        let key = variable.ok_or_else(|| parsed.names.display(parsed.scopes.name(reference)).into_owned());
        let mentions = cutter.drafts[owner].mentions.entry(key).or_default();
        if let Some(variable) =
            variable.filter(|&it| mentions.is_empty() && owners.get(&parsed.scopes.variable(it).scope) != Some(&owner))
        {
            captors.entry(variable).or_default().push(owner);
        }
        mentions.push(cutter.offsets.of(span.start));
    }
    let outline = |(index, draft): (usize, &Draft)| {
        let [tokens, tree] =
            [serde_json::to_string(&draft.tokens), serde_json::to_string(&draft.tree)].map(Result::unwrap_or_default);
        let json = format!(r#""tokens":{tokens},"tree":{tree},"scopes":{}"#, cutter.scopes(index, &owners, &captors));
        Outline { name: draft.name.clone(), span: draft.span, engine_span: draft.engine_span, json }
    };
    cutter.drafts.iter().enumerate().map(outline).collect()
}

fn field<'n>(node: &'n Node, name: &str) -> Option<&'n Field> {
    node.fields.iter().find(|&&(known, _)| known == name).map(|(_, field)| field)
}

impl<'t> Cutter<'t> {
    fn excerpt(&self, span: Span) -> String {
        const MAX_BYTES: u32 = 48;
        String::from_utf8_lossy(&self.text[span.start as usize..span.end.min(span.start + MAX_BYTES) as usize]).into()
    }

    fn child(&self, node: &Node, name: &str) -> Option<&'t Node> {
        if let Some(&Field::Node(index)) = field(node, name) { Some(&self.tree.nodes[index as usize]) } else { None }
    }

    /// The innermost function around a span.
    fn owner(&self, span: Span) -> usize {
        let last = self.drafts.partition_point(|draft| draft.span.start <= span.start) - 1;
        let mut outwards = std::iter::successors(Some(last), |&index| (index > 0).then(|| self.drafts[index].parent));
        outwards.find(|&index| span.end <= self.drafts[index].span.end).unwrap_or(0)
    }

    /// A declaration's name is a variable of the code around it.
    fn is_own_name(&self, owner: usize, span: Span) -> bool {
        matches!(&self.drafts[owner].tree[..], [(_, _, "FunctionDeclaration", ..), (_, "id", _, _, start, _), ..] if *start == self.offsets.of(span.start))
    }

    fn detail(&self, node: &Node) -> String {
        match ["name", "operator", "kind", "sourceType"].into_iter().find_map(|name| field(node, name)) {
            Some(Field::Text(text)) => String::from_utf8_lossy(text).into(),
            Some(&Field::Word(word)) if word != "init" => word.into(),
            _ if matches!(node.kind, "Literal" | "TemplateElement") => self.excerpt(node.span),
            _ => String::new(),
        }
    }

    fn cut_tree(&mut self) {
        let root = &self.tree.nodes[self.tree.nodes.len() - 1];
        self.drafts.push(Draft { span: root.span, engine_span: root.span, ..Draft::default() });
        // Each with its field, its parent, the class around it, its function and its depth there.
        let mut pending = vec![(root, "", root, root.span, 0, 0)];
        while let Some((node, label, parent, mut class, mut owner, mut depth)) = pending.pop() {
            let [start, end] = [node.span.start, node.span.end].map(|offset| self.offsets.of(offset));
            let mut row = (depth, label, node.kind, self.detail(node), start, end);
            if node.kind.contains("Function") {
                let spans = self.function_scopes.get(&node.span.end).into_iter().flatten().copied();
                let span = spans
                    .filter(|span| span.start <= node.span.start)
                    .max_by_key(|span| span.start)
                    .unwrap_or(node.span);
                let is_constructor = matches!(field(parent, "kind"), Some(Field::Word("constructor")));
                let name = self.child(node, "id").or_else(|| {
                    ["id", "key", "left"].into_iter().find_map(|it| self.child(parent, it)).filter(|_| label != "body")
                });
                row.3 = name.map(|name| self.excerpt(name.span)).unwrap_or_default();
                self.drafts[owner].tree.push(row.clone());
                let engine_span = if is_constructor { class } else { span };
                self.drafts.push(Draft {
                    name: std::mem::take(&mut row.3),
                    span,
                    engine_span,
                    parent: owner,
                    ..Draft::default()
                });
                (owner, depth, row.0, row.1) = (self.drafts.len() - 1, 0, 0, "");
            } else if matches!(node.kind, "ClassDeclaration" | "ClassExpression") {
                class = node.span;
            }
            self.drafts[owner].tree.push(row);
            let first = pending.len();
            for (label, field) in &node.fields {
                for item in if let Field::List(items) = field { &items[..] } else { std::slice::from_ref(field) } {
                    if let &Field::Node(index) = item {
                        pending.push((&self.tree.nodes[index as usize], label, node, class, owner, depth + 1));
                    }
                }
            }
            pending[first..].reverse();
            pending[first..].sort_by_key(|(child, ..)| std::cmp::Reverse(child.span.start));
        }
    }

    fn title(&self, draft: usize) -> &str {
        match self.drafts[draft].name.as_str() {
            _ if draft == 0 => "the top level",
            "" => "an anonymous function",
            name => name,
        }
    }

    /// Rows of a depth, a name, a kind, a home, a note and mentions. A scope's row has no home.
    fn scopes(
        &self,
        index: usize,
        owners: &FxHashMap<ScopeId, usize>,
        captors: &FxHashMap<VarId, Vec<usize>>,
    ) -> Value {
        let (draft, scopes, names) = (&self.drafts[index], &self.parsed.scopes, &self.parsed.names);
        let (mut own, mut rows) = (draft.scopes.clone(), Vec::new());
        own.sort_by_key(|&(scope, span)| (span.start, scope.index()));
        let mut open = Vec::new();
        for (scope, span) in own {
            let visible = scopes.variables(scope).filter(|(_, variable)| !names.bytes(variable.name).starts_with(b"."));
            let variables = Vec::from_iter(visible);
            if variables.is_empty() && !rows.is_empty() {
                continue;
            }
            open.retain(|&end| end >= span.end);
            let note = scopes.heap_slots(scope).map(|_| "allocated in the heap on each entry");
            rows.push(json!([
                open.len(),
                format!("{:?}", scopes.kind(scope)),
                "scope",
                null,
                note,
                [self.offsets.of(span.start)]
            ]));
            open.push(span.end);
            for (id, variable) in variables {
                let captured = captors.get(&id).map(|all| match all.len() {
                    1 => format!("captured by {}", self.title(all[0])),
                    count => format!("captured by {count} functions"),
                });
                let notes = [timing(variable.kind, variable.needs_hole).map(String::from), captured];
                let home = variable.slot.map_or("register".into(), |slot| format!("heap slot {slot}"));
                let note = Vec::from_iter(notes.into_iter().flatten()).join("; ");
                rows.push(json!([
                    open.len(),
                    names.display(variable.name),
                    word_for(variable.kind),
                    home,
                    note,
                    draft.mentions.get(&Ok(id))
                ]));
            }
        }
        let mut outer = Vec::from_iter(draft.mentions.iter().filter_map(|(key, mentions)| match *key {
            Ok(id) => {
                let variable = scopes.variable(id);
                let owner = *owners.get(&variable.scope).filter(|&&owner| owner != index)?;
                let (home, note) = (format!("heap slot {}", variable.slot?), format!("of {}", self.title(owner)));
                Some((
                    "Captured",
                    mentions[0],
                    json!([1, names.display(variable.name), word_for(variable.kind), home, note, mentions]),
                ))
            }
            Err(ref name) => Some(("Global", mentions[0], json!([1, name, "", "global", "", mentions]))),
        }));
        outer.sort_by_key(|&(group, first, _)| (group, first));
        for group in outer.chunk_by(|left, right| left.0 == right.0) {
            rows.push(json!([0, group[0].0, "variables", null, null, []]));
            rows.extend(group.iter().map(|(.., row)| row.clone()));
        }
        rows.into()
    }
}

fn timing(kind: VarKind, needs_hole: bool) -> Option<&'static str> {
    match kind {
        VarKind::Var => Some("hoisted as undefined"),
        VarKind::Function | VarKind::LexicalFunction => Some("hoisted with its body"),
        VarKind::Let | VarKind::Const if needs_hole => Some("checked for use before its declaration"),
        _ => None,
    }
}

fn word_for(kind: VarKind) -> &'static str {
    match kind {
        VarKind::Var => "var",
        VarKind::Function | VarKind::LexicalFunction | VarKind::FunctionName => "function",
        VarKind::Parameter | VarKind::CatchParameter => "parameter",
        VarKind::Let => "let",
        VarKind::Const => "const",
        VarKind::Using | VarKind::AwaitUsing => "using",
        VarKind::Import => "import",
        VarKind::ClassName => "class",
        VarKind::PrivateField | VarKind::PrivateMethod { .. } => "private",
        _ => "implicit",
    }
}
