use crate::support::nestdb;

#[test]
fn phases_lists_the_phases_and_the_named_pipelines() {
    let listing = nestdb(&["phases"], "").text();
    for name in ["cfg-cleanup", "simplify-cfg", "sccp", "cse", "dce", "local"] {
        assert!(listing.lines().any(|line| line.trim_start().starts_with(name)), "{name}");
    }
}
