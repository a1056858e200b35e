//! A file's sections, and how much of them Claude Code sends.

use std::ops::Range;

use pulldown_cmark::{Event, Tag};

use super::{events, front_matter, lines_around};

#[derive(Clone, Debug)]
pub struct HeadedSection {
    /// As it is written, on one line.
    pub heading: String,
    pub level: usize,
    /// From its heading to the next one that is not below it.
    pub range: Range<usize>,
}

/// The blocks that stand in no list and no quotation.
fn top_blocks(text: &str) -> Vec<(Tag<'_>, Range<usize>)> {
    let mut blocks = Vec::new();
    let mut depth = 0;
    for (event, range) in events(text) {
        match event {
            Event::Start(tag) => {
                if depth == 0 {
                    blocks.push((tag, range));
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    blocks
}

pub fn sections(text: &str) -> Vec<HeadedSection> {
    let mut sections: Vec<HeadedSection> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for (tag, range) in top_blocks(text) {
        let Tag::Heading { level, .. } = tag else { continue };
        let level = level as usize;
        let start = lines_around(text, &range).start;
        while let Some(ended) = open.pop_if(|index| sections[*index].level >= level) {
            sections[ended].range.end = start;
        }
        open.push(sections.len());
        let heading = heading_text(&text[range]);
        sections.push(HeadedSection { heading, level, range: start..text.len() });
    }
    sections
}

fn heading_text(source: &str) -> String {
    let source = source.trim();
    let words = match source.rsplit_once('\n') {
        Some((above_underline, _)) => above_underline,
        None => {
            let text = source.trim_start_matches('#');
            // Closing hashes follow a space, and that of `C#` does not.
            let without_hashes = text.trim_end_matches('#');
            if without_hashes.ends_with([' ', '\t']) { without_hashes } else { text }
        }
    };
    Vec::from_iter(words.split_whitespace()).join(" ")
}

/// Where the block that holds this place ends.
pub fn end_of_block(text: &str, place: usize) -> usize {
    let block = top_blocks(text).into_iter().find(|(_, range)| range.contains(&place));
    block.map_or(text.len(), |(_, range)| lines_around(text, &range).end)
}

/// The comments that open a block. Claude Code leaves them out, and sends any other.
pub fn comments(text: &str) -> Vec<Range<usize>> {
    let mut comments = Vec::new();
    for (tag, block) in top_blocks(text) {
        if tag != Tag::HtmlBlock || !text[block.clone()].trim_start().starts_with("<!--") {
            continue;
        }
        let mut from = block.start;
        while let Some(start) = text[from..block.end].find("<!--").map(|at| from + at)
            && let Some(length) = text[start..block.end].find("-->")
        {
            from = start + length + "-->".len();
            comments.push(start..from);
        }
    }
    comments
}

/// What Claude Code sends of a range, given the text's comments.
pub fn sent(text: &str, range: Range<usize>, comments: &[Range<usize>]) -> String {
    let mut sent = String::new();
    let mut from = range.start;
    let first = comments.partition_point(|comment| comment.start < range.start);
    for comment in comments[first..].iter().take_while(|comment| comment.end <= range.end) {
        sent += &text[from..comment.start];
        from = comment.end;
    }
    sent + &text[from..range.end]
}

pub fn sent_body(text: &str) -> String {
    sent(text, body(text), &comments(text))
}

pub fn body(text: &str) -> Range<usize> {
    front_matter::body_start(text)..text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_heading_opens_a_section() {
        let text = "---\n# key\n---\n# C#\n```sh\n# comment\n```\n> # quoted\n\n    # code\n\n  ## Змеї `a` ##\r\nx\r\n\r\nTwo\nlines\n===\n#tag";
        let found = sections(text);
        let headings = Vec::from_iter(found.iter().map(|it| (it.level, it.heading.as_str())));
        assert_eq!(headings, [(1, "C#"), (2, "Змеї `a`"), (1, "Two lines")]);
        assert_eq!(&text[found[1].range.clone()], "  ## Змеї `a` ##\r\nx\r\n\r\n");
        assert_eq!(found[0].range.end, found[1].range.end);
    }

    #[test]
    fn a_comment_that_opens_a_block_is_not_sent() {
        let text = "<!-- one\n\n# two --> three\n\nfour <!-- five -->\n";
        assert_eq!(sent_body(text), " three\n\nfour <!-- five -->\n");
        assert!(sections(text).is_empty());
    }
}
