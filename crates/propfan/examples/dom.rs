//! A small DOM. Parents, children and listeners all point at each other, and the collector still frees a detached
//! subtree as soon as no script holds any part of it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use propfan::{Context, Error, ErrorClass, Function, Instance, Result, Runtime, Script, Trace, Value};

static LIVE_ELEMENTS: AtomicUsize = AtomicUsize::new(0);

#[derive(Default, Trace)]
struct EventTarget {
    listeners: Vec<(String, Function)>,
}

#[propfan::class]
impl EventTarget {
    #[js(constructor)]
    fn new() -> Self {
        EventTarget::default()
    }

    fn add_event_listener(&mut self, kind: String, listener: Function) {
        self.listeners.push((kind, listener));
    }

    /// It takes `this` and not `&self`, so that a listener may change its target.
    fn dispatch_event(this: Instance<Self>, js: &mut Context, event: Value) -> Result<()> {
        let kind = event.get(js, "type")?.to_string(js)?;
        event.set(js, "target", this.clone())?;
        let mut next = Some(this);
        while let Some(target) = next.take() {
            let listeners = target.with(js, |target, _| Ok(target.listeners.clone()))?;
            for (_, listener) in listeners.iter().filter(|(wanted, _)| *wanted == kind) {
                listener.call_on::<()>(js, target.as_value(), (&event,))?;
            }
            if let Some(node) = target.cast::<Node>(js)? {
                next = node.with(js, |node, js| node.parent.as_ref().map_or(Ok(None), |parent| parent.cast(js)))?;
            }
        }
        Ok(())
    }
}

#[derive(Default, Trace)]
struct Node {
    base: EventTarget,
    parent: Option<Instance<Node>>,
    children: Vec<Instance<Node>>,
}

#[propfan::class(extends = EventTarget)]
impl Node {
    #[js(get)]
    fn parent_node(&self) -> Value {
        self.parent.as_ref().map_or(Value::NULL, |parent| parent.as_value().clone())
    }

    #[js(get)]
    fn child_nodes(&self) -> Vec<Instance<Node>> {
        self.children.clone()
    }

    fn append_child(this: Instance<Self>, js: &mut Context, child: Instance<Node>) -> Result<Instance<Node>> {
        let mut ancestor = Some(this.clone());
        while let Some(node) = ancestor {
            if node.is(js, &child)? {
                return Err(Error::new(ErrorClass::Error, "The new child contains the parent"));
            }
            ancestor = node.with(js, |node, _| Ok(node.parent.clone()))?;
        }
        Node::remove(child.clone(), js)?;
        this.with_mut(js, |node, _| {
            node.children.push(child.clone());
            Ok(())
        })?;
        child.with_mut(js, |node, _| Ok(node.parent.replace(this)))?;
        Ok(child)
    }

    fn remove(this: Instance<Self>, js: &mut Context) -> Result<()> {
        let Some(parent) = this.with_mut(js, |node, _| Ok(node.parent.take()))? else { return Ok(()) };
        parent.with_mut(js, |parent, js| {
            parent.children.retain(|child| !matches!(child.is(js, &this), Ok(true)));
            Ok(())
        })
    }
}

#[derive(Trace)]
struct Element {
    base: Node,
    tag: String,
    id: String,
}

impl Drop for Element {
    fn drop(&mut self) {
        LIVE_ELEMENTS.fetch_sub(1, Relaxed);
    }
}

#[propfan::class(extends = Node)]
impl Element {
    #[js(skip)]
    fn new(tag: &str) -> Element {
        LIVE_ELEMENTS.fetch_add(1, Relaxed);
        Element { base: Node::default(), tag: tag.to_uppercase(), id: String::new() }
    }

    #[js(get)]
    fn tag_name(&self) -> &str {
        &self.tag
    }

    #[js(get)]
    fn id(&self) -> &str {
        &self.id
    }

    #[js(set)]
    fn set_id(&mut self, id: String) {
        self.id = id;
    }
}

#[derive(Trace)]
struct Document {
    base: Node,
    body: Instance<Element>,
}

#[propfan::class(extends = Node)]
impl Document {
    #[js(get)]
    fn body(&self) -> Instance<Element> {
        self.body.clone()
    }

    fn create_element(&self, tag: &str) -> Element {
        Element::new(tag)
    }
}

/// A page's scripts, each with the number of elements that are alive after it.
const SCRIPTS: [(&str, usize); 4] = [
    (
        "var clicks = [], item;
        {
            const list = document.body.appendChild(document.createElement('ul'));
            for (const id of ['first', 'second']) {
                item = list.appendChild(document.createElement('li'));
                item.id = id;
            }
            list.addEventListener('click', event => clicks.push(`${event.target.id} of ${list.childNodes.length}`));
        }",
        4,
    ),
    ("document.body.childNodes[0].remove()", 4),
    ("item.dispatchEvent({ type: 'click' }); console.log(clicks, item.parentNode.tagName, item instanceof Node)", 4),
    ("item = null", 1),
];

fn main() -> Result<()> {
    let mut js = Runtime::new();
    js.enable_console(|_, line| println!("{line}"))?;
    js.set_class::<EventTarget>()?;
    js.set_class::<Node>()?;
    js.set_class::<Element>()?;
    let body = Instance::new(&mut js, Element::new("body"))?;
    js.global().set(&mut js, "document", Document { base: Node::default(), body })?;
    js.eval::<()>("document.appendChild(document.body)")?;

    for (source, expected) in SCRIPTS {
        Script::compile("page.js", source)?.eval::<()>(&mut js)?;
        js.collect_garbage();
        println!("elements alive: {}", LIVE_ELEMENTS.load(Relaxed));
        assert_eq!(LIVE_ELEMENTS.load(Relaxed), expected);
    }
    assert_eq!(js.eval::<Vec<String>>("clicks")?, ["second of 2"]);
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
