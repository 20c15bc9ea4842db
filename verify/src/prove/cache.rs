//! Proofs kept between runs: a file for each proven claim, named by the claim's hash.
//!
//! An entry repeats its name and ends in a checksum. One that is damaged, or of another version, is a miss. Entries
//! appear by rename, so runs can share a folder and be killed at any time. Failing to write costs only time.

use super::Method;
use std::io::Write;
use std::path::PathBuf;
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

    fn entry(claim: &blake3::Hash, method: Method) -> String {
        let body = format!("{HEADER} {ENCODER_VERSION} {claim} {method}");
        format!("{body}\n{}\n", blake3::hash(body.as_bytes()))
    }

    pub fn get(&self, claim: &blake3::Hash) -> Option<Method> {
        let stored = std::fs::read_to_string(self.folder.join(claim.to_string())).ok()?;
        Method::ALL.into_iter().find(|method| stored == Self::entry(claim, *method))
    }

    pub fn put(&self, claim: &blake3::Hash, method: Method) {
        let write = || -> std::io::Result<()> {
            std::fs::create_dir_all(&self.folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(Self::entry(claim, method).as_bytes())?;
            Ok(file.persist(self.folder.join(claim.to_string())).map(drop)?)
        };
        _ = write();
    }
}
