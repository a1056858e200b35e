//! How many points of a limit a dollar of list price uses, for this user.

use super::Rise;

/// How far rounding can put a rise off, on a meter that has shown tenths and on one that has not.
const ROUNDING_OF_TENTHS: f64 = 0.25;
const ROUNDING_OF_WHOLES: f64 = 1.0;
/// What 1% costs is told once so many points, in so many samples, agree.
const TELLING_POINTS: f64 = 2.0;
const TELLING_SAMPLES: usize = 2;
/// With fewer samples, their spread is not known.
const ENOUGH_SAMPLES: usize = 3;
/// This many median deviations are three standard ones.
const DEVIATIONS_ALLOWED: f64 = 4.5;
/// However much the samples differ, a rise is too steep at this many times the usual.
const STEEPEST: f64 = 4.0;
/// Two rises within this factor are alike.
const AS_STEEP: f64 = 1.1;

pub(super) struct Rate {
    /// Points for a dollar: on average, and the most that this machine's requests can explain.
    usual: f64,
    steepest: f64,
    rounding: f64,
    is_telling: bool,
}

/// Rises in a row that add up to enough.
#[derive(Clone, Copy, Default)]
struct Sample {
    points: f64,
    cost_usd: f64,
}

impl Sample {
    fn of(rise: &Rise) -> Self {
        Self { points: rise.points, cost_usd: rise.cost_usd }
    }

    fn is_steeper_than(&self, slope: f64, rounding: f64) -> bool {
        self.points > self.cost_usd * slope + rounding
    }

    fn slope(&self) -> f64 {
        self.points / self.cost_usd
    }
}

impl Rate {
    pub fn learned_from(rises: &[&Rise]) -> Option<Self> {
        let has_tenths = rises.iter().any(|rise| (rise.points - rise.points.round()).abs() > 0.01);
        let rounding = if has_tenths { ROUNDING_OF_TENTHS } else { ROUNDING_OF_WHOLES };
        let mut samples = samples(rises, 2.0 * rounding);
        samples.sort_by(|a, b| a.slope().total_cmp(&b.slope()));
        let steepest = steepest(&samples)?;
        samples.retain(|sample| !sample.is_steeper_than(steepest, rounding));
        let points: f64 = samples.iter().map(|it| it.points).sum();
        let cost_usd: f64 = samples.iter().map(|it| it.cost_usd).sum();
        let is_telling = points >= TELLING_POINTS && samples.len() >= TELLING_SAMPLES;
        Some(Self { usual: points / cost_usd, steepest, rounding, is_telling })
    }

    /// The part of a rise that its requests account for.
    pub fn explained(&self, rise: &Rise) -> f64 {
        if rise.is_first || Sample::of(rise).is_steeper_than(self.steepest, self.rounding) {
            rise.points.min(rise.cost_usd * self.usual)
        } else {
            rise.points
        }
    }

    pub fn usd_per_percent(&self) -> Option<f64> {
        self.is_telling.then(|| 1.0 / self.usual)
    }
}

fn samples(rises: &[&Rise], least_points: f64) -> Vec<Sample> {
    let priced = rises.iter().filter(|rise| rise.cost_usd > 0.0);
    let mut samples = Vec::new();
    let mut open = Sample::default();
    for own in priced.clone().filter(|rise| !rise.is_first).map(|rise| Sample::of(rise)) {
        // A large rise stands alone, so that use from elsewhere spoils no other.
        if own.points >= least_points {
            samples.push(own);
            continue;
        }
        open = Sample { points: open.points + own.points, cost_usd: open.cost_usd + own.cost_usd };
        if open.points >= least_points {
            samples.push(std::mem::take(&mut open));
        }
    }
    if open.points > 0.0 && samples.len() < ENOUGH_SAMPLES {
        samples.push(open);
    }
    // A first reading can hold earlier use, which only makes it steeper. So one that is no steeper holds none.
    if let Some(gentlest) = samples.iter().map(Sample::slope).reduce(f64::min) {
        let firsts = priced.filter(|rise| rise.is_first).map(|rise| Sample::of(rise));
        samples.extend(
            firsts.filter(|it| it.points >= least_points && it.slope() <= gentlest * AS_STEEP),
        );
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
