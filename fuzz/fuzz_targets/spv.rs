#![no_main]

nestdb_fuzz::target!("input.spv", of_binary);
