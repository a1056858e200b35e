use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const RESET: i64 = 18_000;

/// A meter on which a dollar uses two points, and what this machine sees of it.
struct Meter {
    second: i64,
    percent: f64,
    resets_at: i64,
    levels: Vec<Level>,
    requests: Vec<MeteredRequest>,
}

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

impl Meter {
    fn starting_at(percent: f64) -> Self {
        Self { second: 0, percent, resets_at: RESET, levels: Vec::new(), requests: Vec::new() }
    }

    fn request(&mut self, cost_usd: f64) {
        self.second += 60;
        self.percent += 2.0 * cost_usd;
        self.requests.push(MeteredRequest { start: at(self.second), cost_usd });
    }

    fn read(&mut self, is_fresh: bool) {
        let reading = WindowReading {
            kind: WindowKind::FiveHour,
            percent_used: (self.percent * 10.0).round() / 10.0,
            resets_at: Some(at(self.resets_at)),
        };
        self.levels.push(Level { time: at(self.second), reading, is_fresh });
    }

    fn turns(&mut self, costs: &[f64]) {
        for &cost_usd in costs {
            self.request(cost_usd);
            self.read(true);
        }
    }

    fn split(&self) -> WindowUse {
        split(&self.levels, &self.requests).unwrap()
    }

    /// Each request's points, and then what is unexplained.
    fn shares(&self) -> Vec<f64> {
        let WindowUse { points, unexplained_percent, .. } = self.split();
        points.iter().chain([&unexplained_percent]).map(|it| (it * 10.0).round() / 10.0).collect()
    }
}

#[test]
fn a_rise_is_shared_by_price_and_what_came_before_is_unexplained() {
    let mut meter = Meter::starting_at(30.0);
    meter.turns(&[1.0]);
    assert_eq!(meter.shares(), [0.0, 32.0]);
    assert_eq!(meter.split().usd_per_percent, None);
    meter.request(3.0);
    meter.turns(&[1.0]);
    assert_eq!(meter.shares(), [2.0, 6.0, 2.0, 30.0]);
    assert_eq!(meter.split().usd_per_percent, None);
    meter.turns(&[1.0]);
    assert_eq!(meter.split().usd_per_percent, Some(0.5));
}

#[test]
fn a_rise_from_elsewhere_is_unexplained_with_a_request_or_without() {
    let mut meter = Meter::starting_at(0.0);
    meter.turns(&[1.0, 2.0, 1.5]);
    meter.percent += 7.0;
    meter.turns(&[1.0]);
    meter.percent += 20.0;
    meter.second += 60;
    meter.read(false);
    assert_eq!(meter.shares(), [2.0, 4.0, 3.0, 2.0, 27.0]);
}

#[test]
fn a_reset_leaves_the_earlier_requests_out_even_if_its_time_stays() {
    for resets_at in [RESET, 2 * RESET] {
        let mut meter = Meter::starting_at(50.0);
        meter.turns(&[1.0, 2.0]);
        (meter.percent, meter.resets_at) = (0.0, resets_at);
        meter.turns(&[3.0, 1.0]);
        assert_eq!(meter.shares(), [0.0, 0.0, 6.0, 2.0, 0.0]);
    }
}

#[test]
fn an_old_reading_is_no_reset_and_an_overtaken_one_no_rise() {
    let mut meter = Meter::starting_at(0.0);
    meter.turns(&[1.0, 5.0, 1.0, 1.0]);
    meter.levels[2].reading.percent_used = 16.0;
    meter.levels[3].reading.percent_used = 14.0;
    meter.percent = 2.0;
    meter.read(false);
    assert_eq!(meter.shares(), [2.0, 10.0, 2.0, 2.0, 0.0]);
}

#[test]
fn the_pace_reaches_the_limit_unless_the_reset_comes_first() {
    let mut meter = Meter::starting_at(0.0);
    meter.turns(&[5.0, 5.0]);
    let reach = |meter: &Meter, now| meter.split().reaches_limit_at(&meter.requests, at(now));
    // Twenty points in two minutes, with eighty left.
    assert_eq!(reach(&meter, 180).unwrap().round(jiff::Unit::Second).unwrap(), at(660));
    assert_eq!(reach(&meter, 9000), None);

    // One long turn, and no other reading in its hour.
    meter.second = 9000;
    meter.request(15.0);
    meter.turns(&[15.0]);
    assert_eq!(reach(&meter, 9240).unwrap().round(jiff::Unit::Second).unwrap(), at(9300));
}

#[test]
fn many_small_rises_from_elsewhere_are_unexplained() {
    let mut meter = Meter::starting_at(0.0);
    meter.turns(&[1.0, 2.0, 1.5, 1.0]);
    for _ in 0..15 {
        meter.percent += 0.8;
        meter.turns(&[0.05]);
    }
    assert_eq!(meter.shares().last(), Some(&12.0));
}

#[test]
fn three_turns_are_enough_to_find_a_rise_from_elsewhere() {
    let mut meter = Meter::starting_at(0.0);
    meter.turns(&[2.0, 3.0]);
    meter.percent += 5.0;
    meter.turns(&[2.5]);
    assert_eq!(meter.shares(), [4.0, 6.0, 5.0, 5.0]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(20),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_shares_add_up_and_one_rise_from_elsewhere_is_found(
        costs in prop::collection::vec(1.0..3.0_f64, 6..14),
        place in 0..6_usize,
        elsewhere in 3.0..20.0_f64,
    ) {
        let mut meter = Meter::starting_at(0.0);
        meter.turns(&costs[..place]);
        meter.percent += elsewhere;
        meter.turns(&costs[place..]);
        let used = meter.split();
        let explained: f64 = used.points.iter().sum();
        prop_assert!((explained + used.unexplained_percent - used.percent_used).abs() < 1e-9);
        prop_assert!((used.unexplained_percent - elsewhere).abs() < 0.5);
    }
}
