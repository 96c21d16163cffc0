//! `Debug` for types that hold closures, a database or large tables.

/// Shows the name of a type and the fields that are listed.
macro_rules! debug_briefly {
    ($name:ident $(<$($lifetime:lifetime),* $(,)? $($parameter:ident)?>)? { $($field:ident),* }) => {
        impl $(<$($parameter)?>)? std::fmt::Debug for $name $(<$($lifetime,)* $($parameter)?>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name))
                    $(.field(stringify!($field), &self.$field))*
                    .finish_non_exhaustive()
            }
        }
    };
}

pub(crate) use debug_briefly;
