//! The figures of one suite, printed a row at a time.

/// For each engine, propfan first, the median of its runs; `None` if any failed.
pub type Figures = Vec<Option<f64>>;

pub fn median(runs: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let mut runs = runs.collect::<Option<Vec<_>>>()?;
    runs.sort_by(f64::total_cmp);
    Some((runs.get(runs.len() / 2)? + runs[(runs.len() - 1) / 2]) / 2.0)
}

/// Its ratios are propfan's speed over a peer's, so more is better.
pub struct Table {
    is_score: bool,
    /// For each peer.
    ratios: Vec<Vec<f64>>,
    failures: usize,
}

fn print_row(name: &str, cells: impl Iterator<Item = String>) {
    println!("{name:<36}{}", cells.map(|cell| format!("{cell:>12}")).collect::<String>());
}

impl Table {
    /// A score is better when higher, anything else when lower.
    pub fn new(title: &str, engines: &[&str], is_score: bool) -> Table {
        let ratios = engines[1..].iter().map(|peer| format!("vs {peer}"));
        println!();
        print_row(title, engines.iter().map(|&name| name.into()).chain(ratios));
        Table { is_score, ratios: vec![Vec::new(); engines.len() - 1], failures: 0 }
    }

    pub fn row(&mut self, name: &str, figures: &Figures) {
        let speedup = |(ours, theirs): (f64, f64)| if self.is_score { ours / theirs } else { theirs / ours };
        let ratios: Vec<_> = figures[1..].iter().map(|&theirs| figures[0].zip(theirs).map(speedup)).collect();
        let shown = figures.iter().map(|figure| figure.map_or("failed".into(), |figure| format!("{figure:.1}")));
        print_row(
            name,
            shown.chain(ratios.iter().map(|ratio| ratio.map_or("-".into(), |ratio| format!("{ratio:.2}x")))),
        );
        self.ratios.iter_mut().zip(ratios).for_each(|(all, ratio)| all.extend(ratio));
        self.failures += usize::from(figures[0].is_none());
    }

    /// Prints the means, and says whether propfan ran everything.
    pub fn finish(self) -> bool {
        let mean = |ratios: &Vec<f64>| match ratios.len() {
            0 => "-".into(),
            count => format!("{:.2}x", (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / count as f64).exp()),
        };
        let title = if self.failures == 0 {
            "geometric mean".into()
        } else {
            format!("geometric mean, without {} failed", self.failures)
        };
        print_row(&title, vec![String::new(); self.ratios.len() + 1].into_iter().chain(self.ratios.iter().map(mean)));
        self.failures == 0
    }
}

#[test]
fn a_failed_run_spoils_the_median() {
    assert_eq!(median([9.0, 1.0, 2.0].map(Some).into_iter()), Some(2.0));
    assert_eq!(median([4.0, 1.0].map(Some).into_iter()), Some(2.5));
    assert_eq!(median([Some(1.0), None].into_iter()), None);
}
