//! How many points of a limit a dollar of list price uses, for this user.

use super::Rise;

/// The meter moves in steps of up to a point, so a smaller rise says little.
const TELLING_POINTS: f64 = 2.0;
const METERS_STEP: f64 = 1.0;
/// With fewer samples, their spread is not known.
const ENOUGH_SAMPLES: usize = 3;
/// This many median deviations are three standard ones.
const DEVIATIONS_ALLOWED: f64 = 4.5;
/// However much the samples differ, a rise is too steep at this many times the usual.
const STEEPEST: f64 = 4.0;

pub(super) struct Rate {
    /// Points for a dollar: on average, and the most that this machine's requests can explain.
    usual: f64,
    steepest: f64,
    points_seen: f64,
}

/// Rises in a row that add up to enough.
#[derive(Clone, Copy, Default)]
struct Sample {
    points: f64,
    cost_usd: f64,
}

impl Sample {
    fn slope(&self) -> f64 {
        self.points / self.cost_usd
    }
}

impl Rate {
    pub fn learned_from<'a>(rises: impl Iterator<Item = &'a Rise>) -> Option<Self> {
        let mut samples = samples(rises);
        samples.sort_by(|a, b| a.slope().total_cmp(&b.slope()));
        let steepest = steepest(&samples)?;
        samples.retain(|it| !is_too_steep(it.points, it.cost_usd, steepest));
        let points_seen: f64 = samples.iter().map(|it| it.points).sum();
        let cost_usd: f64 = samples.iter().map(|it| it.cost_usd).sum();
        Some(Self { usual: points_seen / cost_usd, steepest, points_seen })
    }

    /// The part of a rise that its requests account for.
    pub fn explained(&self, rise: &Rise) -> f64 {
        if rise.is_first || is_too_steep(rise.points, rise.cost_usd, self.steepest) {
            rise.points.min(rise.cost_usd * self.usual)
        } else {
            rise.points
        }
    }

    pub fn usd_per_percent(&self) -> Option<f64> {
        (self.points_seen >= TELLING_POINTS).then(|| 1.0 / self.usual)
    }
}

fn is_too_steep(points: f64, cost_usd: f64, steepest: f64) -> bool {
    points > cost_usd * steepest + METERS_STEP
}

fn samples<'a>(rises: impl Iterator<Item = &'a Rise>) -> Vec<Sample> {
    let mut samples = Vec::new();
    let mut open = Sample::default();
    for rise in rises.filter(|rise| rise.cost_usd > 0.0) {
        let own = Sample { points: rise.points, cost_usd: rise.cost_usd };
        // A large rise stands alone, so that use from elsewhere spoils no other.
        if own.points >= TELLING_POINTS {
            samples.push(own);
            continue;
        }
        open = Sample { points: open.points + own.points, cost_usd: open.cost_usd + own.cost_usd };
        if open.points >= TELLING_POINTS {
            samples.push(std::mem::take(&mut open));
        }
    }
    if open.points > 0.0 && samples.len() < ENOUGH_SAMPLES {
        samples.push(open);
    }
    samples
}

/// Takes them in order of slope.
fn steepest(samples: &[Sample]) -> Option<f64> {
    if samples.len() < ENOUGH_SAMPLES {
        return Some(samples.first()?.slope() * STEEPEST);
    }
    let mut usd_to_middle = samples.iter().map(|it| it.cost_usd).sum::<f64>() / 2.0;
    let middle = samples.iter().find(|sample| {
        usd_to_middle -= sample.cost_usd;
        usd_to_middle <= 0.0
    });
    let median = middle?.slope();
    let mut deviations = Vec::from_iter(samples.iter().map(|it| (it.slope() - median).abs()));
    deviations.sort_by(f64::total_cmp);
    let deviation = deviations[(deviations.len() - 1) / 2];
    Some((median + DEVIATIONS_ALLOWED * deviation).min(median * STEEPEST))
}

/// What 1% of the weekly limit has cost this user at list prices.
#[derive(Clone, Copy, Debug)]
pub struct WeeklyRate(f64);

impl WeeklyRate {
    pub fn new(usd_per_percent: f64) -> Option<Self> {
        (usd_per_percent.is_finite() && usd_per_percent > 0.0).then_some(Self(usd_per_percent))
    }

    pub fn usd_per_percent(self) -> f64 {
        self.0
    }

    pub fn percent(self, usd: f64) -> f64 {
        usd / self.0
    }

    /// In at most five characters, below ten thousand.
    pub fn share(self, usd: f64) -> String {
        match self.percent(usd) {
            percent if percent.abs() < 0.995 => format!("{percent:.2}%"),
            percent if percent.abs() < 9.95 => format!("{percent:.1}%"),
            percent => format!("{percent:.0}%"),
        }
    }
}
