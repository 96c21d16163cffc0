#![no_main]

nestdb_fuzz::target!("input.mlir", of_text);
