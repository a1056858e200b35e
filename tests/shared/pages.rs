//! The pages of the manual, and the samples of output that stand between markers in them.

use std::ops::Range;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Page {
    pub path: PathBuf,
    pub text: String,
}

pub struct Sample {
    pub name: String,
    /// Where the lines between the fences are in the page's text.
    pub lines: Range<usize>,
}

impl Page {
    pub fn read(path: impl AsRef<Path>) -> Self {
        let path = Path::new(ROOT).join(path);
        let text = fs_err::read_to_string(&path).unwrap();
        Self { path, text }
    }

    /// The fenced blocks that stand between `<!-- MARKER: NAME -->` and `<!-- end -->`.
    fn samples(&self, marker: &str) -> Vec<Sample> {
        let pattern =
            format!("(?s)<!-- {marker}: ([a-z-]+) -->\n```[a-z]+\n(.*?)```\n<!-- end -->");
        let mut samples = Vec::new();
        for found in Regex::new(&pattern).unwrap().captures_iter(&self.text) {
            let lines = found.get(2).unwrap().range();
            samples.push(Sample { name: found[1].to_owned(), lines });
        }
        let marker_count = self.text.matches(&format!("\n<!-- {marker}:")).count();
        assert_eq!(samples.len(), marker_count, "{} has a malformed sample", self.path.display());
        samples
    }

    /// The page's text, with the lines of each sample replaced by what `refresh` makes of its name
    /// and its lines.
    pub fn with_samples(
        &self,
        marker: &str,
        mut refresh: impl FnMut(&str, &str) -> String,
    ) -> String {
        let mut fresh = String::new();
        let mut copied = 0;
        for sample in self.samples(marker) {
            fresh += &self.text[copied..sample.lines.start];
            copied = sample.lines.end;
            fresh += &refresh(&sample.name, &self.text[sample.lines]);
        }
        fresh + &self.text[copied..]
    }

    /// Fails if the page is not `fresh`, or rewrites it when `TRIMTAB_UPDATE=1` is set.
    pub fn require(&self, fresh: &str) {
        if self.text == fresh {
            return;
        }
        if std::env::var("TRIMTAB_UPDATE").is_ok_and(|value| value == "1") {
            fs_err::write(&self.path, fresh).unwrap();
            return;
        }
        panic!(
            "{} is stale. Run this test with TRIMTAB_UPDATE=1 to rewrite it.\n{}",
            self.path.display(),
            similar::TextDiff::from_lines(self.text.as_str(), fresh).unified_diff()
        );
    }
}
