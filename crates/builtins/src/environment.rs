//! What the library learns from outside the runtime, all of which a host may replace.

use std::sync::LazyLock;

use jiff::tz::TimeZone;
use propfan_vm::{Cx, JsResult, State};

#[derive(Default)]
pub struct Environment {
    /// Gives the milliseconds since 1970.
    pub clock: Option<fn(&mut Cx) -> JsResult<f64>>,
    zone: Option<TimeZone>,
    random: fastrand::Rng,
}

impl State for Environment {}

impl Environment {
    /// Takes an IANA name or a POSIX rule. Dates remember their local parts, so it comes before any script.
    pub fn set_time_zone(&mut self, name: &str) -> Result<(), impl std::error::Error + Send + Sync + use<>> {
        TimeZone::get(name).or_else(|error| TimeZone::posix(name).or(Err(error))).map(|zone| self.zone = Some(zone))
    }

    pub fn seed_random(&mut self, seed: u64) {
        self.random.seed(seed);
    }
}

pub fn current_time(cx: &mut Cx) -> JsResult<f64> {
    cx.state::<Environment>().clock.map_or_else(|| Ok(jiff::Timestamp::now().as_millisecond() as f64), |now| now(cx))
}

/// The machine's is read when a script first needs local time.
pub fn time_zone(cx: &mut Cx) -> &TimeZone {
    static SYSTEM: LazyLock<TimeZone> = LazyLock::new(TimeZone::system);
    cx.state::<Environment>().zone.as_ref().unwrap_or_else(|| &SYSTEM)
}

#[inline]
pub(crate) fn random(cx: &mut Cx) -> f64 {
    cx.state::<Environment>().random.f64()
}
