#![no_main]

nestdb_fuzz::target!("input.spvasm", of_text);
