//! Writes the builder and the registry entry for a declaration.

use crate::declaration::{Declaration, Parameter, type_inside};
use heck::ToUpperCamelCase;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Expr, FnArg, ItemFn, Type, parse_quote};

pub fn expand(declaration: &Declaration) -> TokenStream {
    let Declaration { name, doc, parameters, output, .. } = declaration;
    let builder = format_ident!("{}", name.unraw().to_string().to_upper_camel_case());
    let entry = entry(declaration);
    let output = match declaration
        .usual_output
        .as_ref()
        .map_or(output.to_token_stream(), ToTokens::to_token_stream)
    {
        formula if formula.to_string() == "Expr" => quote!(crate::Array),
        other => other,
    };

    let (required, optional): (Vec<_>, Vec<_>) =
        parameters.iter().enumerate().partition(|(_, parameter)| parameter.is_required());
    let formals = required.iter().map(|(_, parameter)| formal(parameter));
    let given = required.iter().map(|&(index, parameter)| setting(index, parameter));
    let setters = optional.iter().filter(|it| !it.1.changes_result).map(|&(index, parameter)| {
        let (name, doc) = (&parameter.name, described(parameter));
        let (formal, setting) = (formal(parameter), setting(index, parameter));
        quote!(#[doc = #doc] pub fn #name(self, #formal) -> Self { Self(self.0 #setting) })
    });
    let listed: String =
        required.iter().map(|(_, p)| format!("\n- `{}`: {}", p.name, p.doc)).collect();
    let listed = format!("# Parameters\n{listed}\n\nThe options are the methods of [`{builder}`].");
    let doc = crate::rustdoc::page(doc, &listed);
    let builder_doc = format!("A call of [`{name}()`] that is being put together.");

    quote! {
        #[doc = #builder_doc]
        #[derive(Clone, Debug)]
        #[must_use = "an operation does nothing until `run` is called"]
        pub struct #builder(crate::registry::Call);

        #[doc = #doc]
        pub fn #name(#(#formals),*) -> #builder {
            #entry
            inventory::submit!(crate::registry::Entry(&OPERATION));
            #builder(crate::registry::Call::new(&OPERATION) #(#given)*)
        }

        impl #builder {
            #(#setters)*

            /// Checks the arguments and runs the operation.
            pub fn run(self) -> crate::Result<#output> {
                crate::registry::Convert::from_checked(self.0.run()?)
            }
        }
    }
}

pub fn internal(function: &ItemFn) -> syn::Result<TokenStream> {
    let (mut declared, name) = (function.clone(), &function.sig.ident);
    let mut names = Vec::new();
    for input in &mut declared.sig.inputs {
        if let FnArg::Typed(typed) = input {
            typed.attrs.push(parse_quote!(#[doc = ""]));
            names.push(typed.pat.clone());
        }
    }
    declared.block = parse_quote!({ self::#name(#(#names),*) });
    let mut function = function.clone();
    for input in &mut function.sig.inputs {
        if let FnArg::Typed(typed) = input {
            typed.attrs.retain(|attribute| !attribute.path().is_ident("param"));
        }
    }
    let options = quote!(reach = Whole, voxel_size = Unknown);
    let entry = entry(&Declaration::parse(options, declared.to_token_stream())?);
    let mut function = function.clone();
    for input in &mut function.sig.inputs {
        if let FnArg::Typed(typed) = input {
            typed.attrs.retain(|attribute| !attribute.path().is_ident("param"));
        }
    }
    Ok(quote! {
        #function
        const _: () = {
            #entry
            inventory::submit!(crate::registry::Internal(&OPERATION));
        };
    })
}

fn entry(declaration: &Declaration) -> TokenStream {
    let Declaration { name, doc, reach, temporaries, parameters, output, body, .. } = declaration;
    let Declaration { defaults, gives, voxel_size, least_sigma, overflow, .. } = declaration;
    let name = name.unraw().to_string();
    let bindings = bindings(parameters);
    let reach = match reach {
        Expr::Call(syn::ExprCall { func: variant, args: value, .. }) => {
            quote!(#variant(#[allow(unused_variables)] |arguments| { #bindings #value }))
        }
        other => other.to_token_stream(),
    };
    let voxel_size = match voxel_size {
        Expr::Call(syn::ExprCall { func: variant, args: rule, .. }) => quote!(#variant(
            #[allow(unused_variables)] |arguments, voxels| { #bindings voxels.after(#rule) }
        )),
        other => other.to_token_stream(),
    };
    let defaults = match defaults {
        Some(values) => quote!(Some(#[allow(unused_variables)] |arguments| { #bindings #values })),
        None => quote!(None),
    };
    let mut keyword_only = false;
    let parameters = parameters.iter().map(|parameter| {
        keyword_only |= parameter.starts_keywords;
        let (name, doc, owned) =
            (parameter.name.to_string(), &parameter.doc, owned(&parameter.declared));
        let bounds = parameter.bounds.clone().unwrap_or(syn::parse_quote!(Any));
        let (on_host, as_stored) = (parameter.on_host, parameter.as_stored);
        let measure = format_ident!("{}", parameter.measure);
        let takes_complex = parameter.takes_complex || parameter.is_out();
        let default = match &parameter.default {
            Some(literal) => quote!(Some(|| crate::registry::Value::from(#literal))),
            None if parameter.is_required() => quote!(None),
            None => quote!(Some(|| crate::registry::Value::None)),
        };
        quote!(crate::registry::Parameter {
            name: #name,
            doc: #doc,
            kind: <#owned as crate::registry::Convert>::KIND,
            is_periodic: <#owned as crate::registry::Convert>::is_periodic,
            default: #default,
            bounds: crate::registry::Bounds::#bounds,
            keyword_only: #keyword_only,
            on_host: #on_host,
            as_stored: #as_stored,
            takes_complex: #takes_complex,
            measure: crate::registry::Measure::#measure,
        })
    });
    quote! {
        static OPERATION: crate::registry::Operation = crate::registry::Operation {
            name: #name,
            doc: #doc,
            module: module_path!(),
            parameters: &[#(#parameters),*],
            returns: <#output as crate::registry::Convert>::KIND,
            reach: crate::registry::Reach::#reach,
            temporaries: #temporaries,
            defaults: #defaults,
            gives: crate::registry::Gives::#gives,
            voxel_size: crate::registry::VoxelSize::#voxel_size,
            least_sigma: crate::registry::LeastSigma::#least_sigma,
            overflow: crate::registry::Overflow::#overflow,
            body: |arguments| {
                #bindings
                let body = || -> Result<#output> #body;
                body().map(crate::registry::Convert::into_value)
            },
        };
    }
}

/// Statements that give each parameter its typed value from `arguments`.
fn bindings(parameters: &[Parameter]) -> TokenStream {
    let bind = |parameter: &Parameter| {
        let (name, owned) = (&parameter.name, owned(&parameter.declared));
        let convert = quote!(<#owned as crate::registry::Convert>::from_checked(arguments.next().unwrap_or_default())?);
        match type_inside(&parameter.declared, "Option") {
            _ if parameter.is_out() => quote!(arguments.next();),
            Some(Type::Reference(_)) => quote!(let #name = #convert; let #name = #name.as_ref();),
            _ if matches!(parameter.declared, Type::Reference(_)) => quote!(let #name = &#convert;),
            _ => quote!(let #name = #convert;),
        }
    };
    let statements = parameters.iter().map(bind);
    quote!(let mut arguments = arguments.into_iter(); #(#statements)*)
}

/// The declared type without its reference.
fn owned(declared: &Type) -> TokenStream {
    match (declared, type_inside(declared, "Option")) {
        (Type::Reference(reference), _) => reference.elem.to_token_stream(),
        (_, Some(inner)) => {
            let inner = owned(inner);
            quote!(Option<#inner>)
        }
        _ => declared.to_token_stream(),
    }
}

/// What a Rust caller passes: never an `Option`, and a plain number as itself so that literals infer.
fn passed(parameter: &Parameter) -> (TokenStream, bool) {
    if parameter.is_out() {
        return (quote!(&crate::Array), false);
    }
    let inner = type_inside(&parameter.declared, "Option").unwrap_or(&parameter.declared);
    let tokens = inner.to_token_stream();
    let is_number = ["f64", "i64", "usize", "bool"].contains(&tokens.to_string().as_str());
    (tokens, !is_number && !matches!(inner, Type::Reference(_)))
}

fn formal(parameter: &Parameter) -> TokenStream {
    let name = &parameter.name;
    match passed(parameter) {
        (target, true) => quote!(#name: impl Into<#target>),
        (exact, false) => quote!(#name: #exact),
    }
}

fn setting(index: usize, parameter: &Parameter) -> TokenStream {
    let name = &parameter.name;
    match passed(parameter) {
        (target, true) => quote!(.with(#index, Into::<#target>::into(#name))),
        (_, false) => quote!(.with(#index, #name.to_owned())),
    }
}

fn described(parameter: &Parameter) -> String {
    match &parameter.default {
        Some(default) => {
            format!("{} The default is `{}`.", parameter.doc, default.to_token_stream())
        }
        None => parameter.doc.clone(),
    }
}
