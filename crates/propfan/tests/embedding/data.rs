//! Rust data through serde.

use std::collections::BTreeMap;

use propfan::{ErrorKind, Function, Result, Runtime, Serde};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, PartialEq, Clone, Debug)]
enum Payment {
    Cash,
    Voucher(char),
    Split(u8, u8),
    Card { number: u64 },
}

#[derive(Serialize, Deserialize, PartialEq, Clone, Debug, Default)]
#[serde(default)]
struct Order {
    prices: Vec<f64>,
    note: Option<String>,
    payments: Vec<Payment>,
    stock: BTreeMap<i32, bool>,
    serial: u128,
    parts: Vec<Order>,
}

#[test]
fn data_survives_a_round_trip_under_gc_stress() -> Result<()> {
    let part = Order {
        prices: vec![0.1, f64::INFINITY, 1e300, -4.0],
        note: Some("é😀".into()),
        payments: vec![Payment::Cash, Payment::Voucher('x'), Payment::Split(1, 2), Payment::Card { number: 1 << 40 }],
        stock: [(-1, true), (7, false)].into(),
        serial: u128::MAX,
        parts: Vec::new(),
    };
    let order = Order { parts: vec![part; 20], ..Order::default() };
    let mut js = Runtime::builder().gc_stress(true).build();
    let copy: Function = js.eval("order => ({ ...order, unknown() {}, serial: undefined })")?;
    assert_eq!(copy.call::<Serde<Order>>(&mut js, (Serde(&order),))?.0, order);
    let show: Function = js.eval("JSON.stringify")?;
    let shown: String = show.call(&mut js, (Serde(&order.parts[0].payments),))?;
    assert_eq!(shown, r#"["Cash",{"Voucher":"x"},{"Split":[1,2]},{"Card":{"number":1099511627776}}]"#);
    assert_eq!(js.eval::<Serde<Vec<i16>>>("Int16Array.of(-300, 2)")?.0, [-300, 2]);
    assert!(js.eval::<Serde<f64>>("-0")?.0.is_sign_negative());
    Ok(())
}

#[test]
fn a_failure_names_the_field() {
    let mut js = Runtime::builder().memory_limit(32 << 20).build();
    for (source, message) in [
        (
            "({ parts: [{}, { prices: ['4'] }] })",
            "TypeError: parts[1].prices[0]: invalid type: string \"4\", expected f64",
        ),
        ("({ payments: [{ Card: {} }] })", "TypeError: payments[0].Card: missing field `number`"),
        (
            "({ payments: [{ Split: [1, 2, 3] }] })",
            "TypeError: payments[0].Split: invalid length 3, expected 2 elements",
        ),
        ("({ stock: new Map })", "TypeError: stock: invalid type: Map, expected a map"),
        ("({ get note() { throw new RangeError('no') } })", "RangeError: no"),
        ("var cycle = {}; cycle.parts = [cycle]; cycle", "RangeError: Maximum call stack size exceeded"),
    ] {
        assert_eq!(js.eval::<Serde<Order>>(source).unwrap_err().to_string(), message);
    }
    assert_eq!(js.eval::<Serde<Vec<()>>>("Array(4e9)").unwrap_err().kind(), ErrorKind::OutOfMemory);
    let error = js.global().set(&mut js, "x", Serde([Payment::Card { number: u64::MAX }])).unwrap_err();
    assert_eq!(error.to_string(), "TypeError: [0].Card.number: 18446744073709551615 is too large for a number");
}
