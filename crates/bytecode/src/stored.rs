//! Bytecode that outlasts the process.
//!
//! A record is what one parse yielded: the bytecode of a whole source or of a skipped function, with that of the inner
//! functions that were compiled along with it. It ends with what is needed to compile the functions that this parse
//! skipped in turn, which is read only if one of those is called and has no record.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use propfan_syntax::ast::FunctionInfo;
use propfan_syntax::{LazyFunction, SkippedFunctions};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::template::Origin;
use crate::{Bytecode, FunctionTemplate, Source};

/// Differs between any two builds whose records may differ.
pub const DIGEST: u64 = propfan_macros::source_digest!() ^ propfan_syntax::DIGEST;

/// What the record of a whole source has for a position.
const WHOLE_SOURCE: u32 = u32::MAX;

/// What earlier runs have left for one source. Functions are known by the position at which they start.
///
/// # Safety
/// Bytecode is run unchecked, so `record` yields only what [`Record::encode`] gave for this text and [`DIGEST`].
pub unsafe trait Store: std::any::Any + Send + Sync {
    fn record(&self, position: u32) -> Option<&[u8]>;
    fn keep(&self, record: Record);
    /// What the virtual machine learnt about a function.
    fn profile(&self, position: u32) -> Option<&[u8]>;
}

/// A record that has yet to be encoded, which any thread can do.
pub struct Record {
    pub position: u32,
    /// The encoding of what the caller knows about a whole source.
    preface: Vec<u8>,
    roots: Vec<(Arc<FunctionTemplate>, Arc<Bytecode>)>,
}

#[derive(Serialize, Deserialize)]
struct Description<'a> {
    #[serde(with = "serde_bytes")]
    name: &'a [u8],
    info: FunctionInfo,
    is_skipped: bool,
}

impl Description<'_> {
    fn of(template: &FunctionTemplate) -> Description<'_> {
        Description { name: template.name(), info: template.info(), is_skipped: template.is_lazy() }
    }
}

impl Record {
    pub(crate) fn of_function(template: Arc<FunctionTemplate>, bytecode: Arc<Bytecode>) -> Record {
        Record { position: template.span().start, preface: Vec::new(), roots: vec![(template, bytecode)] }
    }

    pub(crate) fn of_source(details: impl Serialize, roots: &[&Arc<FunctionTemplate>]) -> Option<Record> {
        let descriptions: Vec<_> = roots.iter().map(|root| Description::of(root)).collect();
        let roots = roots.iter().map(|&root| Some((root.clone(), root.compiled()?))).collect::<Option<_>>()?;
        Some(Record { position: WHOLE_SOURCE, preface: postcard::to_vec(&(details, descriptions)).ok()?, roots })
    }

    /// How much source had to be read to make it.
    pub fn source_bytes(&self) -> usize {
        self.roots[0].0.span().len()
    }

    /// None for code with a direct `eval`, which needs more of its parse than is kept.
    pub fn encode(self) -> Option<Vec<u8>> {
        let (mut bytes, mut skipped) = (self.preface, Vec::new());
        let mut waiting: VecDeque<_> = self.roots.iter().map(|(_, bytecode)| bytecode.clone()).collect();
        while let Some(bytecode) = waiting.pop_front() {
            if !bytecode.eval_sites.is_empty() {
                return None;
            }
            let inner: Vec<_> = bytecode.functions.iter().map(|function| Description::of(function)).collect();
            postcard::to_extend(&(&*bytecode, inner), &mut bytes).ok()?;
            for function in &bytecode.functions {
                if function.is_lazy() {
                    skipped.push(function.clone())
                } else {
                    waiting.push_back(function.compiled()?)
                }
            }
        }
        let skipped = skipped.iter().map(|function| function.origin().lazy()).collect::<Option<Vec<_>>>()?;
        postcard::to_extend(&SkippedFunctions::new(&skipped, self.roots[0].0.origin().lazy()), &mut bytes).ok()?;
        Some(bytes)
    }
}

/// The functions that a record's parse skipped.
pub(crate) struct Tail {
    source: Arc<Source>,
    position: u32,
    /// Of the function that was parsed.
    origin: Origin,
    /// In bytes.
    length: OnceLock<usize>,
    functions: OnceLock<Option<Vec<LazyFunction>>>,
}

impl Tail {
    /// None if the record has been damaged since it was first read.
    pub fn function(&self, index: u32) -> Option<&LazyFunction> {
        // From the outside in, so that no depth of nesting needs recursion.
        let unread = std::iter::successors(Some(self), |tail| tail.origin.tail());
        for tail in unread.take_while(|tail| tail.functions.get().is_none()).collect::<Vec<_>>().into_iter().rev() {
            tail.functions.get_or_init(|| tail.read());
        }
        self.functions.get()?.as_ref()?.get(index as usize)
    }

    fn read(&self) -> Option<Vec<LazyFunction>> {
        let record = self.source.store()?.record(self.position)?;
        let skipped: SkippedFunctions = postcard::from_bytes(&record[record.len() - self.length.get()?..]).ok()?;
        let parsed = if self.position == WHOLE_SOURCE { None } else { Some(self.origin.lazy()?) };
        Some(skipped.restore(parsed))
    }
}

fn decode(mut bytes: &[u8], position: u32, roots: &[Arc<FunctionTemplate>]) -> Option<()> {
    let (source, mut tail, mut skipped) = (roots[0].source(), None, 0..);
    let (mut waiting, mut decoded) = (VecDeque::from_iter(roots.iter().cloned()), Vec::new());
    while let Some(template) = waiting.pop_front() {
        let ((mut bytecode, inner), rest): ((Bytecode, Vec<Description<'_>>), _) =
            postcard::take_from_bytes(bytes).ok()?;
        let template_of = |Description { name, info, is_skipped }| {
            let Some(index) = is_skipped.then(|| skipped.next()).flatten() else {
                return waiting.push_back_mut(FunctionTemplate::new(source, name.into(), info, Origin::Eager)).clone();
            };
            let tail = tail.get_or_insert_with(|| {
                let (source, origin) = (source.clone(), roots[0].origin().clone());
                Arc::new(Tail { source, position, origin, length: OnceLock::new(), functions: OnceLock::new() })
            });
            FunctionTemplate::new(source, name.into(), info, Origin::Stored(tail.clone(), index))
        };
        bytecode.functions = inner.into_iter().map(template_of).collect();
        decoded.push((template, bytecode));
        bytes = rest;
    }
    tail.map(|tail| tail.length.set(bytes.len()));
    // The outermost last, so that no thread can meet an inner function that has no code.
    decoded.into_iter().rev().for_each(|(template, bytecode)| template.install(bytecode));
    Some(())
}

/// Gives a skipped function its bytecode.
pub(crate) fn load_function(template: &Arc<FunctionTemplate>) -> Option<()> {
    let position = template.span().start;
    decode(template.source().store()?.record(position)?, position, std::slice::from_ref(template))
}

/// What [`Record::of_source`] was given.
pub(crate) fn load_source<T: DeserializeOwned, const N: usize>(
    source: &Arc<Source>,
) -> Option<(T, [Arc<FunctionTemplate>; N])> {
    let ((details, roots), bytes): ((T, Vec<Description<'_>>), _) =
        postcard::take_from_bytes(source.store()?.record(WHOLE_SOURCE)?).ok()?;
    let roots = <[_; N]>::try_from(roots).ok()?;
    let roots = roots.map(|root| FunctionTemplate::new(source, root.name.into(), root.info, Origin::Eager));
    decode(bytes, WHOLE_SOURCE, &roots).map(|()| (details, roots))
}
