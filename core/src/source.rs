//! Input text, and errors that point into it.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// The largest file that the readers take.
pub const MAX_SOURCE_BYTES: usize = 1 << 28;

/// The deepest nesting of brackets, types or expressions that the readers take.
pub const MAX_NESTING: usize = 128;

/// A named text.
pub struct Source {
    pub name: String,
    pub text: Cow<'static, str>,
}

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// A fault in a text, with its place.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub source: Arc<Source>,
    pub span: Span,
    pub message: String,
}

/// Where lines end in `text`. As for LLVM, a carriage return alone ends one too.
pub fn line_ends(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|at| !bytes[*at..].starts_with(b"\r\n"))
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: Cow::Owned(text.into()) })
    }

    /// An embedded file, which is not copied.
    pub fn built_in(name: &str, text: &'static str) -> Arc<Self> {
        Arc::new(Self { name: name.to_string(), text: Cow::Borrowed(text) })
    }

    pub fn error(self: &Arc<Self>, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { source: self.clone(), span, message: message.into() }
    }

    /// Refuses a text whose offsets would not fit a [`Span`].
    pub fn check_size(self: &Arc<Self>) -> Result<(), Diagnostic> {
        if self.text.len() > MAX_SOURCE_BYTES {
            return Err(self.error(Span::default(), "the file is larger than 256 MiB"));
        }
        Ok(())
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// The line on which `span` starts, from 1.
    pub fn line(&self, span: Span) -> usize {
        1 + line_ends(&self.text[..span.start as usize]).count()
    }

    /// The text of `span` on one line.
    pub fn excerpt(&self, span: Span) -> String {
        self.slice(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// The name alone, since the text may be megabytes.
impl fmt::Debug for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(out)
    }
}

impl Span {
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start.min(last.start), end: self.end.max(last.end) }
    }
}

impl From<Range<usize>> for Span {
    #[inline]
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }
}

/// The message and the place, laid out as rustc does.
impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = &*self.source.text;
        let range = text.floor_char_boundary(self.span.start as usize)..text.ceil_char_boundary(self.span.end as usize);
        let snippet = Snippet::source(text).path(&self.source.name).annotation(AnnotationKind::Primary.span(range));
        out.write_str(&Renderer::plain().render(&[Level::ERROR.primary_title(&self.message).element(snippet)]))
    }
}

impl std::error::Error for Diagnostic {}
