//! Module loaders that wait. An import first fetches its whole graph, which needs no runtime, and then links at once.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::{BoxFuture, Shared};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use crate::module::resolve_path;
use crate::{CompiledModule, Context, Error, ErrorClass, ModuleLoader, ModuleSource, Promise, Result};

/// Finds modules with futures, which run during [`Promise::wait`]. The imports of a module load concurrently.
///
/// ```
/// # use propfan::{AsyncModuleLoader, ModuleSource, Result, Runtime, Value};
/// struct Network;
///
/// impl AsyncModuleLoader for Network {
///     async fn load(&self, name: &str) -> Result<ModuleSource> {
///         Ok(ModuleSource::Text(format!("export default {}", name.len())))
///     }
/// }
///
/// # futures_util::FutureExt::now_or_never(async {
/// let mut js = Runtime::new();
/// js.set_async_module_loader(Network);
/// let module: Value = js.import("four")?.wait(&mut js).await?;
/// assert_eq!(module.get(&mut js, "default")?.as_number(), Some(4.0));
/// # Ok::<(), propfan::Error>(()) }).unwrap().unwrap();
/// ```
pub trait AsyncModuleLoader: Send + Sync + 'static {
    /// As [`ModuleLoader::resolve`]. It may be asked more than once.
    fn resolve(&self, referrer: &str, specifier: &str, _attributes: &[(String, String)]) -> Result<String> {
        Ok(resolve_path(referrer, specifier))
    }

    /// The module of a name that `resolve` gave. It is asked again only after a failure.
    fn load(&self, name: &str) -> impl Future<Output = Result<ModuleSource>> + Send;
}

type Attributes = [(String, String)];

/// A module, and the names of those that it imports.
type Fetch = Shared<BoxFuture<'static, Result<(ModuleSource, Vec<String>)>>>;

struct Fetcher<L> {
    loader: Arc<L>,
    fetches: Mutex<HashMap<String, Fetch>>,
}

async fn fetch_one(loader: Arc<impl AsyncModuleLoader>, name: String) -> Result<(ModuleSource, Vec<String>)> {
    let module = match loader.load(&name).await? {
        ModuleSource::Text(text) => CompiledModule::compile(&name, text)?,
        ModuleSource::Compiled(module) => module,
        source @ (ModuleSource::Default(_) | ModuleSource::Object(..) | ModuleSource::Deferred(..)) => {
            return Ok((source, Vec::new()));
        }
    };
    let requests = propfan_vm::ModuleRequest::all_of(&module.0);
    let imports = requests.iter().map(|request| loader.resolve(module.name(), &request.specifier, &request.attributes));
    imports.collect::<Result<_>>().map(|imports| (ModuleSource::Compiled(module), imports))
}

impl<L: AsyncModuleLoader> Fetcher<L> {
    fn fetches(&self) -> MutexGuard<'_, HashMap<String, Fetch>> {
        self.fetches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn fetch(&self, name: String) -> Result<Vec<String>> {
        let start = || fetch_one(self.loader.clone(), name.clone()).boxed().shared();
        // A fetch that panics stays out of the table, as one that fails does.
        let fetch = self.fetches().entry(name.clone()).or_insert_with(start).clone();
        let outcome = std::panic::AssertUnwindSafe(fetch).catch_unwind().await;
        if !matches!(outcome, Ok(Ok(_))) {
            self.fetches().remove(&name);
        }
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(|(_, imports)| imports)
    }

    async fn fetch_graph(self: Arc<Self>, root: String) -> Result<()> {
        let mut seen = HashSet::from([root.clone()]);
        let mut pending = FuturesUnordered::from_iter([self.fetch(root)]);
        while let Some(imports) = pending.next().await {
            pending.extend(imports?.into_iter().filter(|name| seen.insert(name.clone())).map(|name| self.fetch(name)));
        }
        Ok(())
    }
}

impl<L: AsyncModuleLoader> ModuleLoader for Arc<Fetcher<L>> {
    fn resolve(&self, _: &mut Context, referrer: &str, specifier: &str, attributes: &Attributes) -> Result<String> {
        self.loader.resolve(referrer, specifier, attributes)
    }

    fn load(&self, _: &mut Context, name: &str) -> Result<ModuleSource> {
        let fetched = self.fetches().get(name).and_then(|fetch| fetch.peek().cloned());
        let early = || Error::new(ErrorClass::TypeError, format_args!("Module '{name}' loads only through import()"));
        fetched.ok_or_else(early)?.map(|(source, _)| source)
    }

    fn prepare(&self, js: &mut Context, from: &str, specifier: &str, with: &Attributes) -> Result<Option<Promise>> {
        Ok(Some(js.promise(self.clone().fetch_graph(self.loader.resolve(from, specifier, with)?))))
    }
}

impl Context {
    /// Serves `import()` and [`Context::import`] with `loader`, in place of any other.
    pub fn set_async_module_loader(&mut self, loader: impl AsyncModuleLoader) {
        self.set_module_loader(Arc::new(Fetcher { loader: Arc::new(loader), fetches: Mutex::default() }));
    }
}
