//! Pricing rules that customers write, run under limits so that a bad one costs an error and nothing more.

use std::time::Duration;

use propfan::{ErrorKind, Function, Result, Runtime, Script, Serde};
use serde::{Deserialize, Serialize};

#[derive(Serialize)]
struct Order {
    country: &'static str,
    prices: Vec<f64>,
}

#[derive(Deserialize, PartialEq, Debug)]
struct Discount {
    amount: f64,
    reason: String,
}

/// Each plug-in has a runtime of its own, so none can see or starve another.
struct Plugin {
    js: Runtime,
    rule: Function,
}

impl Plugin {
    fn load(name: &str, source: &str, time_limit: Duration) -> Result<Plugin> {
        let mut js = Runtime::builder().memory_limit(8 << 20).time_limit(time_limit).build();
        js.set_function("taxRate", |country: String| if country == "DK" { 0.25 } else { 0.2 })?;
        let rule = Script::compile(name, source)?.eval(&mut js)?;
        Ok(Plugin { js, rule })
    }

    fn apply(&mut self, order: &Order) -> Result<Discount> {
        self.rule.call(&mut self.js, (Serde(order),)).map(|Serde(discount)| discount)
    }
}

fn main() -> Result<()> {
    let (order, patience) = (Order { country: "DK", prices: vec![40.0, 60.0] }, Duration::from_secs(30));
    let source =
        "({ country, prices }) => ({ amount: Math.sumPrecise(prices) * taxRate(country), reason: 'tax-free' })";
    let discount = Plugin::load("tax-free.js", source, patience)?.apply(&order)?;
    println!("{discount:?}");
    assert_eq!(discount, Discount { amount: 25.0, reason: "tax-free".into() });

    for (source, time_limit, expected) in [
        ("() => { for (;;) try { for (;;); } catch {} }", Duration::from_millis(50), ErrorKind::TimedOut),
        ("() => { for (const all = []; ; ) all.push({}) }", patience, ErrorKind::OutOfMemory),
        ("order => order.customer.name", patience, ErrorKind::Thrown),
        ("() => ({ amount: 'lots', reason: '' })", patience, ErrorKind::Thrown),
    ] {
        let mut plugin = Plugin::load("bad.js", source, patience)?;
        plugin.js.set_time_limit(Some(time_limit));
        let error = plugin.apply(&order).expect_err("the rule is bad");
        println!("{source}\n  {error}");
        assert_eq!(error.kind(), expected);
    }
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
