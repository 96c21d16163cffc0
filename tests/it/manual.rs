//! That no Rust sample of the manual escapes the doctests.

use std::fs;
use std::path::Path;

#[test]
fn every_rust_sample_is_a_doctest() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let listed = fs::read_to_string(root.join("src/manual.rs")).unwrap();
    let names = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let pages = names.map(|name| format!("docs/{}", name.display())).filter(|p| p.ends_with(".md"));
    for page in pages.chain(["README.md".to_owned()]) {
        let text = fs::read_to_string(root.join(&page)).unwrap();
        for fence in text.lines().filter(|line| line.trim_start().starts_with("```rust")) {
            assert!(!fence.contains("ignore"), "{page} has a sample that is not compiled");
            assert!(listed.contains(&format!("\"{page}\"")), "src/manual.rs lacks {page}");
        }
    }
}
