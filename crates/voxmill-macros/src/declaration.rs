//! Reads an operation's declaration.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, Block, Error, Expr, FnArg, GenericArgument, Ident, ItemFn, Lit, Meta};
use syn::{ExprLit, MetaNameValue, Pat, PatType, PathArguments, Result, ReturnType, Token, Type};

const OPTIONS: [&str; 8] =
    ["reach", "temporaries", "defaults", "gives", "voxel_size", "least_sigma", "overflow", "run"];

pub struct Declaration {
    pub name: Ident,
    pub doc: String,
    pub reach: Expr,
    pub temporaries: Expr,
    pub defaults: Option<Expr>,
    pub gives: Expr,
    pub voxel_size: Expr,
    pub least_sigma: Expr,
    pub overflow: Expr,
    pub parameters: Vec<Parameter>,
    /// The type inside the function's `Result`.
    pub output: Type,
    /// What the builder's `run` returns, if not that.
    pub usual_output: Option<Expr>,
    pub body: Block,
}

pub struct Parameter {
    pub name: Ident,
    pub doc: String,
    pub declared: Type,
    pub default: Option<Expr>,
    pub bounds: Option<Expr>,
    pub starts_keywords: bool,
    pub on_host: bool,
    pub as_stored: bool,
    pub takes_complex: bool,
    pub changes_result: bool,
    /// A variant of `Measure`.
    pub measure: &'static str,
}

impl Declaration {
    pub fn parse(attribute: TokenStream, item: TokenStream) -> Result<Self> {
        let options = Punctuated::<MetaNameValue, Token![,]>::parse_terminated.parse2(attribute)?;
        let option =
            |name| options.iter().find(|it| it.path.is_ident(name)).map(|it| it.value.clone());
        if let Some(unknown) =
            options.iter().find(|it| !OPTIONS.iter().any(|name| it.path.is_ident(name)))
        {
            return Err(Error::new_spanned(&unknown.path, format!("expected one of {OPTIONS:?}")));
        }
        let function: ItemFn = syn::parse2(item)?;
        let reach =
            option("reach").ok_or(Error::new_spanned(&options, "expected `reach = ...`"))?;
        let signature = &function.sig;
        let output = match &signature.output {
            ReturnType::Type(_, returned) => type_inside(returned, "Result"),
            ReturnType::Default => None,
        };
        let parameter = |input: &FnArg| match input {
            FnArg::Typed(typed) => Parameter::parse(typed),
            FnArg::Receiver(own) => Err(Error::new_spanned(own, "an operation is a free function")),
        };
        let output = output.ok_or(Error::new_spanned(signature, "expected a `Result`"))?;
        let may_move_pixels = ["Whole", "View", "Lines"].iter().any(|it| is_word(&reach, it));
        let is_image = option("gives").is_none() && !is_word(output, "Table");
        if may_move_pixels && is_image && option("voxel_size").is_none() {
            let advice = "this reach can change the grid: say how with `voxel_size = ...`";
            return Err(Error::new_spanned(&options, advice));
        }
        let declaration = Self {
            name: signature.ident.clone(),
            doc: doc_of(&function.attrs, &signature.ident)?,
            reach,
            temporaries: option("temporaries").unwrap_or(syn::parse_quote!(2)),
            defaults: option("defaults"),
            gives: option("gives").unwrap_or(syn::parse_quote!(Image)),
            voxel_size: option("voxel_size").unwrap_or(syn::parse_quote!(Kept)),
            least_sigma: option("least_sigma").unwrap_or(syn::parse_quote!(None)),
            overflow: option("overflow").unwrap_or(syn::parse_quote!(InConversion)),
            usual_output: option("run"),
            parameters: signature.inputs.iter().map(parameter).collect::<Result<_>>()?,
            output: output.clone(),
            body: *function.block,
        };
        declaration.check_names().map(|()| declaration)
    }

    /// A string in these options names one of the operation's own parameters.
    fn check_names(&self) -> Result<()> {
        for option in [&self.gives, &self.least_sigma] {
            if let Expr::Call(call) = option
                && let Some(Expr::Lit(ExprLit { lit: Lit::Str(name), .. })) = call.args.first()
                && !self.parameters.iter().any(|it| it.name == name.value())
            {
                return Err(Error::new_spanned(name, "there is no such parameter"));
            }
        }
        Ok(())
    }
}

fn is_word(tokens: &impl ToTokens, word: &str) -> bool {
    tokens.to_token_stream().to_string() == word
}

impl Parameter {
    fn parse(typed: &PatType) -> Result<Self> {
        let Pat::Ident(pattern) = &*typed.pat else {
            return Err(Error::new_spanned(&typed.pat, "expected a name"));
        };
        let name = pattern.ident.clone();
        let doc = if name == "out" { OUT_DOC.into() } else { doc_of(&typed.attrs, &name)? };
        let declared = (*typed.ty).clone();
        let mut parameter = Self {
            name,
            doc,
            declared,
            default: None,
            bounds: None,
            starts_keywords: false,
            on_host: false,
            as_stored: false,
            takes_complex: false,
            changes_result: false,
            measure: "Other",
        };
        for attribute in typed.attrs.iter().filter(|attribute| attribute.path().is_ident("param")) {
            attribute.parse_nested_meta(|option| {
                match option.path.require_ident()? {
                    word if word == "default" => parameter.default = Some(option.value()?.parse()?),
                    word if word == "keyword" => parameter.starts_keywords = true,
                    word if word == "host" => parameter.on_host = true,
                    word if word == "as_stored" => parameter.as_stored = true,
                    word if word == "complex" => parameter.takes_complex = true,
                    word if word == "changes_result" => parameter.changes_result = true,
                    word if word == "length" => parameter.measure = "Length",
                    word if word == "length_per_axis" => parameter.measure = "LengthPerAxis",
                    word if word == "Within" => {
                        let ends: proc_macro2::Group = option.input.parse()?;
                        parameter.bounds = Some(syn::parse_quote!(#word #ends));
                    }
                    word => parameter.bounds = Some(syn::parse_quote!(#word)),
                }
                Ok(())
            })?;
        }
        Ok(parameter)
    }

    pub fn is_out(&self) -> bool {
        self.name == "out"
    }

    pub fn is_required(&self) -> bool {
        self.default.is_none() && !self.is_out() && type_inside(&self.declared, "Option").is_none()
    }
}

const OUT_DOC: &str = "An array of the result's shape to write into. It may be an input.";

/// `T` of `Wrapper<T>`.
pub fn type_inside<'a>(outer: &'a Type, wrapper: &str) -> Option<&'a Type> {
    let Type::Path(path) = outer else { return None };
    let segment = path.path.segments.last().filter(|segment| segment.ident == wrapper)?;
    let PathArguments::AngleBracketed(generics) = &segment.arguments else { return None };
    match generics.args.first()? {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    }
}

fn doc_of(attributes: &[Attribute], owner: &Ident) -> Result<String> {
    let line = |attribute: &Attribute| match &attribute.meta {
        Meta::NameValue(MetaNameValue { path, value: Expr::Lit(literal), .. })
            if path.is_ident("doc") =>
        {
            let Lit::Str(text) = &literal.lit else { return None };
            let text = text.value();
            Some(text.strip_prefix(' ').unwrap_or(&text).to_owned())
        }
        _ => None,
    };
    let lines: Vec<_> = attributes.iter().filter_map(line).collect();
    if lines.is_empty() {
        return Err(Error::new_spanned(owner, "needs a doc comment"));
    }
    Ok(lines.join("\n"))
}
