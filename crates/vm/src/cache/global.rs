//! Global variables. A site has one case, whose watch covers both the global lexicals and the global object.

use super::named::{set_uncached, watched_case};
use super::{Case, PropertyCache};
use crate::object::KeyOrigin;
use crate::{Attributes, Cx, JsResult, Object, Throw, Value, Watch};
use propfan_bytecode::Access;

impl PropertyCache {
    #[inline(always)]
    fn global_case(&self) -> Option<Case> {
        self.stored().first().copied().filter(Case::is_valid)
    }

    fn watch_global(&self, cx: &mut Cx) -> Option<Watch> {
        let lexical = cx.realm().lexicals(cx).watch(cx, self.key())?;
        if lexical.holder.get().is_some() {
            return Some(lexical).filter(|watch| !watch.value(cx).is_hole());
        }
        let watch = cx.global().watch(cx, self.key())?.dependent_copy(cx);
        watch.depend_on(cx, lexical);
        Some(watch)
    }

    /// Caches the variable if `is_cacheable` accepts what the lookup found.
    fn learn_global(&self, cx: &mut Cx, is_cacheable: impl Fn(Watch) -> bool) {
        self.seen.set(super::seen::NAMED);
        if self.is_megamorphic() {
            return;
        }
        if let Some(watch) =
            self.watch_global(cx).filter(|&watch| is_cacheable(watch) && !watch.attributes.has(Attributes::ACCESSOR))
        {
            self.add(cx, watched_case(0, watch, Access::Get));
        }
    }

    /// The object that has the variable, if any has.
    fn resolve_global(&self, cx: &mut Cx) -> JsResult<Option<Object>> {
        let (lexicals, global) = (cx.realm().lexicals(cx), cx.global());
        match lexicals.ordinary_get_own(cx, self.key()) {
            Some(binding) if binding.value.is_hole() => Err(crate::ops::uninitialized(cx, self.key().pack())),
            Some(_) => Ok(Some(lexicals)),
            None => Ok(global.has(cx, self.key())?.then_some(global)),
        }
    }

    fn undefined_global(&self, cx: &mut Cx) -> Throw {
        cx.reference_error(format_args!("{} is not defined", self.key()))
    }
}

pub extern "C" fn get_global(cx: &mut Cx, cache: &PropertyCache) -> JsResult<Value> {
    match cache.global_case().and_then(|case| case.watch) {
        Some(watch) => Ok(watch.value(cx)),
        None => get_missed(cx, cache),
    }
}

#[inline(never)]
fn get_missed(cx: &mut Cx, cache: &PropertyCache) -> JsResult<Value> {
    let may_be_absent = cache.access == Access::GetOrUndefined;
    cache.learn_global(cx, |watch| may_be_absent || watch.holder.get().is_some());
    match cache.resolve_global(cx)? {
        Some(holder) => holder.get(cx, cache.key()),
        None if may_be_absent => Ok(Value::UNDEFINED),
        None => Err(cache.undefined_global(cx)),
    }
}

pub extern "C" fn set_global(cx: &mut Cx, value: Value, cache: &PropertyCache) -> JsResult<Value> {
    match cache.global_case().and_then(|case| Some((case, case.watch?.holder.get()?))) {
        Some((case, holder)) => case.set(cx, holder, value).map(|_| value),
        None => set_missed(cx, value, cache),
    }
}

#[inline(never)]
fn set_missed(cx: &mut Cx, value: Value, cache: &PropertyCache) -> JsResult<Value> {
    let (lexicals, global) = (cx.realm().lexicals(cx), cx.global());
    let holder = match cache.resolve_global(cx)? {
        Some(holder) => holder,
        None if cache.access == Access::SetStrict => return Err(cache.undefined_global(cx)),
        None => global,
    };
    if holder == lexicals && lexicals.ordinary_get_own(cx, cache.key()).is_some_and(|binding| !binding.is_writable()) {
        return Err(cx.type_error("Assignment to constant variable."));
    }
    set_uncached(cx, holder.into(), cache.key(), value, cache.access, KeyOrigin::Source)?;
    let is_variable = |watch: Watch| watch.constant.get().is_none() && watch.attributes.has(Attributes::WRITABLE);
    cache.learn_global(cx, |watch| watch.holder.get() == Some(holder) && is_variable(watch));
    Ok(value)
}
