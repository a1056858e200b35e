//! A session in a terminal, read as the user sees it.

use trimtab::host::api::fake::FakeApi;
use trimtab::host::{Launch, Running};

use crate::support::{PATIENCE, await_quiet, enter};

pub const ARROW_DOWN: &str = "\x1b[B";
pub const ESCAPE: &str = "\x1b";

pub struct Terminal {
    pub running: Running,
    rows: u16,
    columns: u16,
}

impl Terminal {
    /// Of 80 by 24.
    pub fn start(launch: Launch<'_>, api: &FakeApi) -> Self {
        Self::sized(launch, api, 24, 80)
    }

    pub fn sized(launch: Launch<'_>, api: &FakeApi, rows: u16, columns: u16) -> Self {
        let running = launch.start_offline(&api.url()).unwrap();
        running.resize(rows, columns).unwrap();
        Self { running, rows, columns }
    }

    pub fn enter(&mut self, line: &str) {
        enter(&mut self.running, line);
    }

    pub fn press(&mut self, keys: &str) {
        self.running.type_keys(keys).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(300));
    }

    pub fn await_quiet(&self) {
        await_quiet(&self.running);
    }

    pub fn screen(&self) -> String {
        screen(&self.running, self.rows, self.columns)
    }

    /// The screen, once `is_ready` holds for it.
    #[track_caller]
    pub fn await_screen(&mut self, is_ready: impl Fn(&str) -> bool) -> String {
        let (rows, columns) = (self.rows, self.columns);
        let look = |running: &Running| {
            std::thread::sleep(std::time::Duration::from_millis(200));
            Some(screen(running, rows, columns)).filter(|screen| is_ready(screen))
        };
        match self.running.wait_for(PATIENCE / 3, look) {
            Ok(screen) => screen,
            Err(_) => panic!("the screen stayed at:\n{}", self.screen()),
        }
    }

    /// The words have to stand on one row.
    #[track_caller]
    pub fn await_words(&mut self, words: &str) -> String {
        self.await_screen(|screen| screen.contains(words))
    }
}

/// What a screen says, however it is wrapped.
pub fn unwrapped(screen: &str) -> String {
    Vec::from_iter(screen.split_whitespace().filter(|word| *word != "│")).join(" ")
}

fn screen(running: &Running, rows: u16, columns: u16) -> String {
    let mut terminal = vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0);
    terminal.process(&running.raw_output());
    Vec::from_iter(terminal.screen().rows(0, columns)).join("\n")
}
