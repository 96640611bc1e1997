//! The list of an entry's files, by which damage is noticed without reading them.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const FILE_NAME: &str = ".manifest";
/// The last line, without which the manifest itself was cut short.
const END: &str = "end\n";

/// A line for each file: its length, its time of change, its hash and its path.
pub struct Manifest(Vec<Record>);

struct Record {
    length: u64,
    modified: i64,
    hash: String,
    path: String,
}

impl Manifest {
    /// Lists the files under `folder`, in `folder`.
    pub fn write_for(folder: &Path) -> io::Result<()> {
        let mut manifest = Self(Vec::new());
        manifest.add_folder(folder, "")?;
        manifest.save(folder)
    }

    /// Whether `folder` has a manifest and every file is as the manifest says.
    pub fn vouches_for(folder: &Path) -> bool {
        let Some(mut manifest) = Self::load(folder) else { return false };
        let mut times_changed = false;
        for record in &mut manifest.0 {
            let path = folder.join(&record.path);
            let Ok(metadata) = fs::metadata(&path) else { return false };
            if metadata.len() != record.length {
                return false;
            }
            // A cache that was copied or restored has new times, but may well be whole.
            if modified(&metadata) != record.modified {
                if hash(&path).ok().as_ref() != Some(&record.hash) {
                    return false;
                }
                record.modified = modified(&metadata);
                times_changed = true;
            }
        }
        if times_changed {
            manifest.save(folder).ok();
        }
        true
    }

    /// How many bytes the entry in `folder` holds.
    pub fn size_of(folder: &Path) -> u64 {
        Self::load(folder).map_or(0, |manifest| manifest.0.iter().map(|file| file.length).sum())
    }

    fn add_folder(&mut self, root: &Path, prefix: &str) -> io::Result<()> {
        for child in fs::read_dir(root.join(prefix))? {
            let child = child?;
            let path = format!("{prefix}{}", child.file_name().display());
            let metadata = child.metadata()?;
            if metadata.is_dir() {
                self.add_folder(root, &format!("{path}/"))?;
            } else {
                let (length, hash) = (metadata.len(), hash(&child.path())?);
                self.0.push(Record { length, modified: modified(&metadata), hash, path });
            }
        }
        Ok(())
    }

    fn load(folder: &Path) -> Option<Self> {
        let text = fs::read_to_string(folder.join(FILE_NAME)).ok()?;
        let parse = |line: &str| {
            let mut fields = line.splitn(4, ' ');
            Some(Record {
                length: fields.next()?.parse().ok()?,
                modified: fields.next()?.parse().ok()?,
                hash: fields.next()?.to_owned(),
                path: fields.next()?.to_owned(),
            })
        };
        text.strip_suffix(END)?.lines().map(parse).collect::<Option<_>>().map(Self)
    }

    fn save(&self, folder: &Path) -> io::Result<()> {
        let mut text = Vec::new();
        for Record { length, modified, hash, path } in &self.0 {
            writeln!(text, "{length} {modified} {hash} {path}")?;
        }
        text.extend(END.as_bytes());
        // A temporary file is private by default, and a cache may be shared among users.
        let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
        file.write_all(&text)?;
        file.persist(folder.join(FILE_NAME))?;
        Ok(())
    }
}

/// Nanoseconds since 1970.
fn modified(metadata: &Metadata) -> i64 {
    metadata.mtime().wrapping_mul(1_000_000_000).wrapping_add(metadata.mtime_nsec())
}

fn hash(path: &Path) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().to_string())
}
