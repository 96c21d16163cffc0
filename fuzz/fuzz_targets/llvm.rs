#![no_main]

nestdb_fuzz::target!("input.ll", of_text);
