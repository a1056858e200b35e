//! All that trimtab prints: data to stdout, everything else to stderr, and no control character
//! from a user's text to either.

use std::borrow::Cow;
use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::ProgressBar;

use super::error::{Failure, Result};

/// Writes control characters as escapes, so that a terminal shows them and obeys none.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_bidi = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_active = |c: char| (c.is_control() && c != '\n' && c != '\t') || is_bidi(c);
    if !text.contains(is_active) {
        return text.into();
    }
    let shown = |c: char| if is_active(c) { c.escape_default().collect() } else { String::from(c) };
    text.chars().map(shown).collect()
}

/// Writes text that has already been made inert.
pub fn write_stdout(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}

pub fn print(text: &str) -> Result<()> {
    write_stdout(&format!("{}\n", inert(text.trim_end())))
}

pub fn ask(question: &str) -> Result<bool> {
    write!(anstream::stderr(), "{question}")?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

pub fn print_diff(diff: &str) -> Result<()> {
    let paint = |line: &str| {
        let style = match line.as_bytes().first() {
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'@') => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        format!("{style}{}{style:#}\n", inert(line))
    };
    write_stdout(&diff.lines().map(paint).collect::<String>())
}

fn labelled(label: &str, color: AnsiColor, text: &str) {
    let style = color.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", inert(text.trim_end()));
}

/// Something that was said on stderr, beside a command's result.
#[derive(Clone)]
pub enum Remark {
    Note(String),
    Warning(String),
}

static REMARKS: Mutex<Vec<Remark>> = Mutex::new(Vec::new());

/// All that this run has said so far, wherever in the program, so that a saved page can say it too.
pub fn remarks() -> Vec<Remark> {
    REMARKS.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

fn remember(remark: Remark) {
    REMARKS.lock().unwrap_or_else(PoisonError::into_inner).push(remark);
}

pub fn note(text: &str) {
    remember(Remark::Note(text.into()));
    labelled("note", AnsiColor::Cyan, text);
}

pub fn warn(text: &str) {
    remember(Remark::Warning(text.into()));
    labelled("warning", AnsiColor::Yellow, text);
}

pub fn fail(failure: &Failure) {
    labelled("error", AnsiColor::Red, &failure.message);
    for hint in &failure.hints {
        labelled("hint", AnsiColor::Cyan, hint);
    }
}

/// Shows that slow work is going on: a spinner on a terminal, and one line elsewhere.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn spinner(message: &str) -> Self {
        let progress = Self(ProgressBar::new_spinner());
        progress.0.enable_steady_tick(Duration::from_millis(100));
        progress.step(message);
        progress
    }

    /// A bar on a terminal, and nothing elsewhere.
    pub fn counter(message: &'static str, count: usize) -> Self {
        let style = indicatif::ProgressStyle::with_template("{msg} {bar:30} {pos}/{len}");
        Self(
            ProgressBar::new(count as u64)
                .with_message(message)
                .with_style(style.unwrap_or_else(|_| indicatif::ProgressStyle::default_bar())),
        )
    }

    pub fn advance(&self) {
        self.0.inc(1);
    }

    pub fn step(&self, message: &str) {
        if !std::io::stderr().is_terminal() {
            // Progress is no remark on the result.
            labelled("note", AnsiColor::Cyan, message);
        }
        self.0.set_message(message.to_owned());
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
