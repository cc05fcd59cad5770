//! Declares pointwise operations, one line each.

macro_rules! pointwise {
    ($($(#[doc = $doc:tt])+ $name:ident($($operand:ident: $operand_doc:tt),+) => $formula:expr;)+) => {$(
        $(#[doc = $doc])+
        #[voxmill_macros::operation(reach = Pointwise)]
        pub fn $name($(#[doc = $operand_doc] $operand: Expr,)+ out: Out) -> Result<Expr> {
            Ok($formula)
        }
    )+};
}

macro_rules! binary {
    ($x1:ident, $x2:ident: $($(#[doc = $doc:tt])+ $name:ident => $formula:expr;)+) => {
        pointwise! {$(
            $(#[doc = $doc])+
            $name($x1: "The first operand.", $x2: "The second, broadcast against the first.") => $formula;
        )+}
    };
}

pub(super) use {binary, pointwise};
