//! Declares pointwise operations, one line each. A list that starts with `complex;` takes complex operands.

macro_rules! pointwise {
    ($option:ident; $($(#[doc = $doc:tt])+ $name:ident($($operand:ident: $operand_doc:tt),+) => $formula:expr;)+) => {$(
        $(#[doc = $doc])+
        #[voxmill_macros::operation(reach = Pointwise)]
        pub fn $name(
            $(#[doc = $operand_doc] #[param($option)] $operand: Expr,)+
            out: Out,
        ) -> Result<Expr> {
            Ok($formula)
        }
    )+};
    ($($operations:tt)+) => {
        pointwise! { Any; $($operations)+ }
    };
}

macro_rules! binary {
    ($($option:ident)?; $x1:ident, $x2:ident: $($(#[doc = $doc:tt])+ $name:ident => $formula:expr;)+) => {
        pointwise! { $($option;)? $(
            $(#[doc = $doc])+
            $name($x1: "The first operand.", $x2: "The second, broadcast against the first.") => $formula;
        )+}
    };
    ($x1:ident, $($operations:tt)+) => {
        binary! { ; $x1, $($operations)+ }
    };
}

pub(super) use {binary, pointwise};
