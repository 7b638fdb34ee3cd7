//! The public API, as an embedder uses it.

mod classes;
#[cfg(feature = "serde")]
mod data;
mod grants;
mod modules;
mod safety;
#[cfg(feature = "async")]
mod tasks;

use std::time::Duration;

use propfan::{Context, ErrorClass, ErrorKind, Function, ModuleLoader, ModuleSource, Result, Runtime, Value};

#[test]
fn nothing_is_ambient() -> Result<()> {
    assert_eq!(Runtime::new().eval::<String>("typeof require + typeof print")?, "undefinedundefined");
    Ok(())
}

#[test]
fn values_cross_without_coercion() -> Result<()> {
    let mut js = Runtime::new();
    js.set_function("repeat", |text: String, count: usize| vec![text; count])?;
    assert_eq!(js.eval::<Vec<String>>("repeat('é😀', 2)")?, ["é😀", "é😀"]);
    assert_eq!(js.eval::<Option<f64>>("null")?, None);
    for wrong in ["repeat(1, 1)", "repeat('', -1)", "repeat('', 0.5)", "repeat('')"] {
        assert!(js.eval::<()>(wrong).unwrap_err().to_string().starts_with("TypeError: Expected a"), "{wrong}");
    }
    let (reverse, bytes) = (js.eval::<Function>("bytes => bytes.reverse()")?, js.bytes(&[1, 2, 3])?);
    assert_eq!(reverse.call::<Value>(&mut js, (bytes,))?.with_bytes(&mut js, |bytes| bytes.to_vec())?, [3, 2, 1]);
    Ok(())
}

#[test]
fn handles_survive_collections_and_belong_to_one_runtime() -> Result<()> {
    let mut js = Runtime::builder().gc_stress(true).build();
    let make: Function = js.eval("n => ({ n })")?;
    let mut kept = (0..300).map(|n| make.call::<Value>(&mut js, (n,))).collect::<Result<Vec<_>>>()?;
    kept.drain(..200);
    js.collect_garbage();
    assert_eq!(kept[50].get(&mut js, "n")?.as_number(), Some(250.0));
    let error = kept[50].get(&mut Runtime::new(), "n").unwrap_err();
    assert_eq!(error.to_string(), "TypeError: The value belongs to another runtime");
    Ok(())
}

#[test]
fn errors_cross_in_both_directions() -> Result<()> {
    let mut js = Runtime::new();
    let refuse = js.function("refuse", |js, _| Err(js.error(ErrorClass::RangeError, "too far")));
    js.global().set(&mut js, "refuse", refuse)?;
    assert!(js.eval::<bool>("try { refuse() } catch (error) { error instanceof RangeError }")?);
    let error = js.eval::<()>("const user = {};\nuser.greet()").unwrap_err();
    assert_eq!(error.to_string(), "TypeError: user.greet is not a function");
    assert_eq!(error.location().map(|location| location.line), Some(2));
    Ok(())
}

#[test]
fn a_runtime_outlives_its_limits_and_moves_between_threads() {
    let mut js = Runtime::builder().time_limit(Duration::from_millis(500)).build();
    for endless in ["for (;;) try { for (;;); } catch {}", "(async () => { for (;;) await 0 })()"] {
        assert_eq!(js.eval::<()>(endless).unwrap_err().kind(), ErrorKind::TimedOut);
    }
    let mut js = Runtime::builder().memory_limit(16 << 20).build();
    let hoard = "{ const all = []; for (;;) all.push({ n: all.length }); }";
    assert_eq!(js.eval::<()>(hoard).unwrap_err().kind(), ErrorKind::OutOfMemory);
    js.interrupter().interrupt();
    assert_eq!(js.eval::<()>("for (;;);").unwrap_err().kind(), ErrorKind::Interrupted);
    assert_eq!(std::thread::spawn(move || js.eval::<i32>("6 * 7")).join().unwrap().unwrap(), 42);
}

#[test]
fn realms_have_their_own_builtins() -> Result<()> {
    let mut js = Runtime::new();
    let realm = js.new_realm();
    let array: Value = js.in_realm(&realm, |js| js.eval("[]"))?;
    let classify: Function = js.eval("value => [Array.isArray(value), value instanceof Array]")?;
    assert_eq!(classify.call::<Vec<bool>>(&mut js, (array,))?, [true, false]);
    Ok(())
}

#[test]
fn the_host_supplies_modules() -> Result<()> {
    struct Loader;
    impl ModuleLoader for Loader {
        fn resolve(&self, _: &mut Context, _: &str, specifier: &str, _: &[(String, String)]) -> Result<String> {
            Ok(specifier.into())
        }

        fn load(&self, _: &mut Context, name: &str) -> Result<ModuleSource> {
            Ok(match name {
                "main" => ModuleSource::Text("import half from 'half'; export const whole = half * 2".into()),
                _ => ModuleSource::Default(21.0.into()),
            })
        }
    }
    let mut js = Runtime::new();
    js.set_module_loader(Loader);
    let module = js.load_module("main")?;
    module.evaluate(&mut js)?;
    assert_eq!(module.namespace(&mut js)?.get(&mut js, "whole")?.as_number(), Some(42.0));
    Ok(())
}
