//! Proofs kept between runs: a file for each proven claim or rule, named by its hash.
//!
//! An entry repeats its name and ends in a checksum. One that is damaged, or of another version, is a miss. Entries
//! appear by rename, so runs can share a folder and be killed at any time, and folders merge by copying. Failing to
//! write costs only time.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Once;
use truelow_lowerings::internal::ENCODER_VERSION;

const HEADER: &str = "truelow-cache 1";

pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// The cache in `TRUELOW_CACHE`, or else in the user's cache folder.
    pub fn locate() -> Option<Self> {
        let folder =
            std::env::var_os("TRUELOW_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("truelow")));
        Some(Self { folder: folder?.join(format!("proofs-{ENCODER_VERSION}")) })
    }

    fn entry(name: &blake3::Hash, contents: &str) -> String {
        let body = format!("{HEADER} {ENCODER_VERSION} {name} {contents}");
        format!("{body}\n{}\n", blake3::hash(body.as_bytes()))
    }

    pub fn get(&self, name: &blake3::Hash) -> Option<String> {
        let stored = std::fs::read_to_string(self.folder.join(name.to_string())).ok()?;
        let contents = stored.lines().next()?.splitn(5, ' ').nth(4)?;
        (stored == Self::entry(name, contents)).then(|| contents.to_string())
    }

    /// `contents` is one line.
    pub fn put(&self, name: &blake3::Hash, contents: &str) {
        let write = || -> std::io::Result<()> {
            std::fs::create_dir_all(&self.folder)?;
            let mut file = tempfile::Builder::new().make_in(&self.folder, |path| std::fs::File::create_new(path))?;
            file.write_all(Self::entry(name, contents).as_bytes())?;
            Ok(file.persist(self.folder.join(name.to_string())).map(drop)?)
        };
        if let Err(error) = write() {
            static WARNING: Once = Once::new();
            let folder = self.folder.display();
            WARNING.call_once(|| _ = writeln!(std::io::stderr(), "warning: cannot keep proofs in {folder}: {error}"));
        }
    }
}
