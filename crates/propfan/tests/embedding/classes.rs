//! Rust types as classes, and the collection of what they hold.

use std::sync::{Arc, Mutex};

use propfan::{
    Context, Error, ErrorClass, ErrorKind, Function, Instance, Result, Runtime, Tier, Trace, Value, Visitor,
};

#[derive(Trace)]
struct Shape {
    sides: u32,
}

#[propfan::class]
impl Shape {
    const MAX_SIDES: u32 = 12;

    #[js(constructor)]
    fn new(sides: u32) -> Result<Self> {
        if sides > Self::MAX_SIDES { Err(Error::new(ErrorClass::RangeError, "too many")) } else { Ok(Shape { sides }) }
    }

    fn triangle() -> Shape {
        Shape { sides: 3 }
    }

    #[js(get)]
    fn sides(&self) -> u32 {
        self.sides
    }

    #[js(set)]
    fn set_sides(&mut self, sides: u32) {
        self.sides = sides;
    }

    #[js(name = "count")]
    fn count_rest(&self, first: &str, rest: &[Value]) -> usize {
        first.len() + rest.len()
    }

    fn while_read(&self, js: &mut Context, callback: Function) -> Result<Value> {
        callback.call(js, ())
    }
}

#[derive(Trace)]
struct Square {
    base: Shape,
    width: f64,
}

#[propfan::class(name = "Box", extends = Shape)]
impl Square {
    #[js(constructor)]
    fn new(width: f64) -> Self {
        Square { base: Shape { sides: 4 }, width }
    }

    fn perimeter(&self) -> f64 {
        self.width * f64::from(self.base.sides)
    }
}

fn runtimes() -> [Runtime; 4] {
    let eager = || Runtime::builder().eager_tier_up(true);
    [Runtime::builder().jitless(true), eager().max_tier(Tier::Baseline), eager(), eager().gc_stress(true)]
        .map(|builder| builder.build())
}

#[test]
fn a_class_behaves_as_a_script_s_own_in_every_tier() -> Result<()> {
    for mut js in runtimes() {
        js.set_class::<Shape>()?;
        js.set_class::<Square>()?;
        js.eval::<()>("class Tile extends Box { #n = 2; get double() { return super.perimeter() * this.#n } }")?;
        for fact in [
            "new Shape(5).sides === 5 && Box.triangle().sides === 3 && Box.MAX_SIDES === 12",
            "new Tile(3).double === 24 && new Tile(1) instanceof Shape && Object.getPrototypeOf(Box) === Shape",
            "Box.name === 'Box' && Box.length === 1 && `${new Box(1)}` === '[object Box]'",
            "Object.keys(Shape.prototype).length === 0 && new Box(1).count('ab', 1, 2, 3) === 5",
            "{ let sum = 0; for (let i = 0; i < 300; i++) { const it = i & 1 ? new Tile(1) : new Shape(1); it.sides = i; sum += it.sides } sum === 44850 }",
            "{ const it = new Shape(2); it.whileRead(() => it.sides) === 2 }",
        ] {
            assert!(js.eval::<bool>(fact)?, "{fact}");
        }
        for (misuse, message) in [
            ("Shape(1)", "TypeError: Class constructor Shape cannot be invoked without 'new'"),
            ("new Shape(13)", "RangeError: too many"),
            ("Box.prototype.perimeter.call(new Shape(1))", "TypeError: Expected an instance of Box"),
            ("Object.create(new Shape(1)).sides", "TypeError: Expected an instance of Shape"),
            ("{ const it = new Box(2); it.whileRead(() => it.sides = 1) }", "TypeError: This Box is in use"),
        ] {
            let error = js.eval::<()>(misuse).unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
        let tile: Instance<Shape> = js.eval("new Tile(8)")?;
        assert_eq!(tile.cast::<Square>(&mut js)?.expect("it is one").with(&mut js, |it, _| Ok(it.width))?, 8.0);
    }
    Ok(())
}

#[test]
fn each_realm_has_its_own_class() -> Result<()> {
    let mut js = Runtime::new();
    js.set_class::<Shape>()?;
    let realm = js.new_realm();
    let foreign = js.in_realm(&realm, |js| Instance::new(js, Shape { sides: 6 }))?;
    js.collect_garbage();
    let describe: Function = js.eval("it => `${it instanceof Shape} ${it.sides} ${new Shape(1).sides}`")?;
    assert_eq!(describe.call::<String>(&mut js, (foreign,))?, "false 6 1");
    Ok(())
}

#[derive(Trace)]
enum Content {
    Empty,
    One(Value),
    Bytes { bytes: Vec<u8> },
}

#[derive(Trace)]
struct Holder {
    content: Content,
    #[trace(skip)]
    _census: Arc<()>,
}

#[propfan::class]
impl Holder {
    #[js(constructor)]
    fn new(js: &mut Context, size: Option<usize>) -> Self {
        let content = size.map_or(Content::Empty, |size| Content::Bytes { bytes: vec![0; size] });
        Holder { content, _census: js.data::<Arc<()>>().clone() }
    }

    #[js(get)]
    fn held(&self) -> Option<Value> {
        if let Content::One(value) = &self.content { Some(value.clone()) } else { None }
    }

    #[js(set)]
    fn set_held(&mut self, value: Value) {
        self.content = Content::One(value);
    }

    fn collect(&mut self, js: &mut Context) {
        js.collect_garbage();
    }
}

fn live_holders(js: &mut Runtime) -> usize {
    js.collect_garbage();
    Arc::strong_count(js.data::<Arc<()>>()) - 1
}

#[test]
fn cycles_through_rust_are_collected_and_chains_are_kept() -> Result<()> {
    for (mode, mut js) in runtimes().into_iter().enumerate() {
        js.set_class::<Holder>()?;
        js.eval::<()>(
            "var ring = new Holder();
            (last => {
                for (let n = 1; n < 200; n++) last = (last.held = { n, next: new Holder() }).next;
                last.held = { n: 0, next: ring };
            })(ring)",
        )?;
        assert_eq!(live_holders(&mut js), 200);
        let sum = "{ let sum = 0, at = ring; do { at.collect(); sum += at.held.n } while ((at = at.held.next) !== ring && sum < 40); sum }";
        assert_eq!(js.eval::<u32>(sum)?, 45);
        js.eval::<()>("ring = null")?;
        assert_eq!(live_holders(&mut js), 0, "mode {mode}");
    }
    Ok(())
}

#[test]
fn a_value_that_leaves_its_object_lives_on() -> Result<()> {
    let mut js = Runtime::builder().gc_stress(true).build();
    js.set_class::<Holder>()?;
    let holder: Instance<Holder> = js.eval("Object.assign(new Holder(), { held: { n: 7 } })")?;
    assert_eq!(live_holders(&mut js), 1);
    let content = holder.with_mut(&mut js, |it, _| Ok(std::mem::replace(&mut it.content, Content::Empty)))?;
    drop(holder);
    assert_eq!(live_holders(&mut js), 0);
    let Content::One(value) = content else { panic!("it held a value") };
    assert_eq!(value.get(&mut js, "n")?.as_number(), Some(7.0));
    Ok(())
}

/// It shows a value that it does not own, and panics wherever it can.
struct Careless(Arc<Mutex<Value>>);

impl Trace for Careless {
    fn trace(&self, visitor: &mut Visitor<'_>) {
        let value = self.0.lock().expect("nothing panics under the lock").clone();
        (0..3).for_each(|_| value.trace(visitor));
        std::panic::resume_unwind(Box::new(()));
    }
}

impl Drop for Careless {
    fn drop(&mut self) {
        std::panic::resume_unwind(Box::new(()));
    }
}

#[propfan::class]
impl Careless {}

#[test]
fn a_careless_trace_gives_an_error_and_no_dangling_value() -> Result<()> {
    let mut js = Runtime::builder().gc_stress(true).build();
    let shared = Arc::new(Mutex::new(js.eval::<Value>("({ n: 1 })")?));
    Instance::new(&mut js, Careless(shared.clone())).map(|instance| (js.collect_garbage(), instance))?;
    js.collect_garbage();
    let error = shared.lock().expect("nothing panics under the lock").get(&mut js, "n").unwrap_err();
    assert_eq!(error.to_string(), "TypeError: The value was collected with the object that held it");
    Ok(())
}

#[test]
fn host_data_counts_toward_the_limit_and_goes_with_the_runtime() -> Result<()> {
    let mut js = Runtime::builder().memory_limit(8 << 20).build();
    js.set_class::<Holder>()?;
    js.eval::<()>("for (let i = 0; i < 400; i++) new Holder(50000)")?;
    let hoard = "var all = []; for (let i = 0; i < 400; i++) all.push(new Holder(50000))";
    assert_eq!(js.eval::<()>(hoard).unwrap_err().kind(), ErrorKind::OutOfMemory);
    let census = js.data::<Arc<()>>().clone();
    drop(js);
    assert_eq!(Arc::strong_count(&census), 1);
    Ok(())
}

#[test]
fn values_that_move_between_objects_during_marking_survive() -> Result<()> {
    #[derive(Trace)]
    struct Cup(Value);

    #[propfan::class]
    impl Cup {
        #[js(constructor)]
        fn new(content: Value) -> Self {
            Cup(content)
        }

        fn swap(&mut self, js: &mut Context, other: Instance<Cup>) -> Result<Value> {
            other.with_mut(js, |other, _| {
                std::mem::swap(&mut self.0, &mut other.0);
                Ok(self.0.clone())
            })
        }
    }

    let mut js = Runtime::builder().gc_stress(true).build();
    js.set_class::<Cup>()?;
    let source = "const cups = Array.from({ length: 61 }, (_, n) => new Cup({ n }));
        let sum = 0;
        for (let i = 0; i < 6000; i++) {
            const at = i * 7 % 61, fresh = new Cup(null);
            sum += fresh.swap(cups[at]).n;
            cups[at] = fresh;
        }
        sum";
    assert_eq!(js.eval::<u32>(source)?, (0..6000).map(|i| i * 7 % 61).sum());
    Ok(())
}
