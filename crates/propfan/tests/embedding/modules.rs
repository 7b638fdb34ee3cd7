//! Code that runtimes share, and the ways in which modules reach them.

use propfan::{CompiledModule, ModuleMap, Result, Runtime, Script, Value};

#[test]
fn threads_share_compiled_code_but_no_state() -> Result<()> {
    let script = Script::compile("count.js", "var n = (globalThis.n ?? 0) + 1; (() => n)()")?;
    let modules = ModuleMap::new().compiled(&CompiledModule::compile("count", "export default ++globalThis.n")?);
    let work = || {
        let mut js = Runtime::builder().gc_stress(true).build();
        js.set_module_loader(modules.clone());
        let counts = [script.eval::<u8>(&mut js)?, script.eval(&mut js)?];
        let module: Value = js.import("count")?.finish(&mut js)?;
        Ok((counts, module.get(&mut js, "default")?.as_number()))
    };
    std::thread::scope(|scope| {
        for thread in [(); 3].map(|()| scope.spawn::<_, Result<_>>(work)) {
            assert_eq!(thread.join().expect("no panic")?, ([1, 2], Some(3.0)));
        }
        Ok(())
    })
}

#[test]
fn a_syntax_error_needs_no_runtime() {
    let error = Script::compile("bad.js", "1;\nlet let").err().expect("the source is wrong");
    assert!(error.to_string().starts_with("SyntaxError: "));
    assert_eq!(error.location().map(|place| (place.file, place.line)), Some(("bad.js".into(), 2)));
}

#[test]
fn sources_are_transformed_and_found_by_path() -> Result<()> {
    let mut js = Runtime::new();
    let modules = ModuleMap::new().text("a/b/main", "export * from '../n'").text("a/n", "export const n: number = 4");
    js.set_module_loader(modules.transform(|_, text| Ok(text.replace(": number", ""))));
    assert_eq!(js.import("./a/b/main")?.finish::<Value>(&mut js)?.get(&mut js, "n")?.as_number(), Some(4.0));
    assert_eq!(js.import("a/x")?.finish::<()>(&mut js).unwrap_err().to_string(), "Error: Cannot find module 'a/x'");
    Ok(())
}

#[cfg(feature = "async")]
#[test]
fn an_async_loader_fetches_each_module_once() -> Result<()> {
    use propfan::{AsyncModuleLoader, Error, ErrorClass, ModuleSource};

    struct Slow(std::sync::mpsc::Sender<String>);
    impl AsyncModuleLoader for Slow {
        async fn load(&self, name: &str) -> Result<ModuleSource> {
            self.0.send(name.into()).expect("the test listens");
            tokio::task::yield_now().await;
            Ok(ModuleSource::Text(String::from(match name {
                "main" => "import 'cycle'; export default (await Promise.all([import('leaf'), import('leaf')]))[0].n",
                "cycle" => "import 'main'",
                "leaf" => "export const n = 5",
                "broken" => "export export",
                _ => return Err(Error::new(ErrorClass::Error, "not found")),
            })))
        }
    }
    let (mut js, (names, asked)) = (Runtime::builder().gc_stress(true).build(), std::sync::mpsc::channel());
    js.set_async_module_loader(Slow(names));
    let mut import = |name| crate::tasks::block_on(js.import(name)?.wait::<Value>(&mut js));
    let main = import("main")?;
    for (name, message) in [("absent", "Error: not found"), ("absent", "Error: not found"), ("broken", "SyntaxError")] {
        assert!(import(name).unwrap_err().to_string().starts_with(message), "{name}");
    }
    assert_eq!(main.get(&mut js, "default")?.as_number(), Some(5.0));
    assert_eq!(asked.try_iter().collect::<Vec<_>>(), ["main", "cycle", "leaf", "absent", "absent", "broken"]);
    Ok(())
}
