//! `#[builtin]`, which makes a Rust function callable by scripts, and `#[derive(Trace)]`; and their
//! counterparts in the public API.

mod class;

use proc_macro::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Field, FnArg, Ident, ItemFn, ItemStruct, LitInt, LitStr, Token, Type, parse_macro_input};

struct Options {
    name: LitStr,
    length: u32,
    is_constructor: bool,
    inline: Option<syn::Expr>,
    /// What the shortcut yields, and its guard.
    leaf: Option<(Ident, syn::Expr)>,
}

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> syn::Result<Options> {
        let mut options = Options { name: input.parse()?, length: 0, is_constructor: false, inline: None, leaf: None };
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let option: Ident = input.parse()?;
            input.parse::<Option<Token![=]>>()?;
            match option.to_string().as_str() {
                "length" => options.length = input.parse::<LitInt>()?.base10_parse()?,
                "constructor" => options.is_constructor = true,
                "inline" => options.inline = Some(input.parse()?),
                "leaf" => {
                    let inner;
                    syn::parenthesized!(inner in input);
                    let (yields, _, guard) = (inner.parse()?, inner.parse::<Token![,]>()?, inner.parse()?);
                    options.leaf = Some((yields, guard));
                }
                _ => return Err(Error::new(option.span(), "expected `length`, `constructor`, `inline` or `leaf`")),
            }
        }
        Ok(options)
    }
}

/// Keeps the function, and adds a `static` `NativeSpec` with its name in capitals.
///
/// In `#[builtin("abs", length = 1, constructor, inline = MathAbs)]`, all but the name is optional. In place of `inline`,
/// `leaf(String, guard)` also makes the function a `Shortcut::Leaf` that yields a string, for the calls of which
/// `guard(cx, this, arguments)` is true. The function returns a `JsResult` of anything that converts to a `Value`, and its
/// parameters are filled by type:
///
/// | Type | Gets |
/// |---|---|
/// | `&mut Cx` | the context |
/// | the first `Value` | `this` |
/// | each later `Value` | the next argument, or `undefined` |
/// | `&[Value]` | the remaining arguments |
/// | `Args` | the frame |
#[proc_macro_attribute]
pub fn builtin(options: TokenStream, function: TokenStream) -> TokenStream {
    let Options { name, length, is_constructor, inline, leaf } = parse_macro_input!(options);
    let function = parse_macro_input!(function as ItemFn);
    let (visibility, ident) = (&function.vis, &function.sig.ident);
    let spec = format_ident!("{}", format_ident!("{ident}").to_string().to_uppercase(), span = ident.span());
    let attribute = leaf.as_ref().map(|_| quote!(#[inline(always)]));
    let inline = match (inline, leaf) {
        (Some(id), _) => quote!(Some(::propfan_vm::Inline::#id)),
        (None, Some((yields, guard))) => leaf_shortcut(&function, &yields, &guard).into_token_stream(),
        (None, None) => quote!(None),
    };

    let mut values = 0_usize;
    let arguments = function.sig.inputs.iter().map(|input| {
        let FnArg::Typed(input) = input else { return quote!(compile_error!("a builtin has no `self`")) };
        let index = values.saturating_sub(1);
        match &*input.ty {
            Type::Reference(reference) if matches!(*reference.elem, Type::Slice(_)) => quote!(__args.rest(#index)),
            Type::Reference(_) => quote!(__cx),
            Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "Value") => {
                values += 1;
                if values == 1 { quote!(__args.this()) } else { quote!(__args.get(#index)) }
            }
            _ => quote!(__args),
        }
    });

    quote! {
        #attribute
        #function

        #visibility static #spec: ::propfan_vm::NativeSpec = {
            extern "C" fn __entry(
                __cx: &mut ::propfan_vm::Cx,
                __args: ::propfan_vm::Args,
            ) -> ::propfan_vm::JsResult<::propfan_vm::Value> {
                #ident(#(#arguments),*).map(::core::convert::Into::into)
            }
            ::propfan_vm::NativeSpec {
                name: #name,
                length: #length,
                is_constructor: #is_constructor,
                inline: #inline,
                entry: __entry,
            }
        };
    }
    .into()
}

/// The `inline` field for a builtin whose parameters are the context and at most four values.
fn leaf_shortcut(function: &ItemFn, yields: &Ident, guard: &syn::Expr) -> impl ToTokens + use<> {
    let is_context = |input: &FnArg| matches!(input, FnArg::Typed(input) if matches!(*input.ty, Type::Reference(_)));
    let (ident, inputs) = (&function.sig.ident, &function.sig.inputs);
    let context = inputs.iter().any(is_context).then(|| quote!(__cx,));
    let names = ["__this", "__first", "__second", "__third"].map(|name| format_ident!("{name}"));
    let used = &names[..inputs.len() - usize::from(context.is_some())];
    let arguments = used.iter().skip(1);
    quote!({
        extern "C" fn __leaf(__cx: &mut ::propfan_vm::Cx, #(#names: ::propfan_vm::Value),*) -> Option<::propfan_vm::Value> {
            if #guard(__cx, __this, &[#(#arguments),*]) { #ident(#context #(#used),*).ok().map(Into::into) } else { None }
        }
        Some(::propfan_vm::Inline::Shortcut(&::propfan_vm::Shortcut::Leaf(__leaf, ::propfan_vm::Yields::#yields)))
    })
}

/// Traces each field of a struct, except those marked `#[trace(skip)]`, which must hold no cell.
#[proc_macro_derive(Trace, attributes(trace))]
pub fn derive_trace(item: TokenStream) -> TokenStream {
    let ItemStruct { ident, generics, fields, .. } = parse_macro_input!(item);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let members = fields.members().zip(&fields).filter(|(_, field)| is_traced(field)).map(|(member, _)| member);
    let types = fields.iter().filter(|field| is_traced(field)).map(|field| &field.ty);
    quote! {
        impl #parameters ::propfan_vm::Trace for #ident #arguments #bounds {
            const IS_SHARED: bool = true #(&& <#types as ::propfan_vm::Trace>::IS_SHARED)*;

            fn trace(&self, _tracer: &mut ::propfan_vm::Tracer<'_>) {
                #(::propfan_vm::Trace::trace(&self.#members, _tracer);)*
            }
        }
    }
    .into()
}

fn is_traced(field: &Field) -> bool {
    !field.attrs.iter().any(|attribute| attribute.path().is_ident("trace"))
}

/// Each function and constant of the `impl` block becomes a member.
#[proc_macro_attribute]
pub fn class(arguments: TokenStream, block: TokenStream) -> TokenStream {
    let mut options = class::ClassOptions::default();
    let parser = syn::meta::parser(|option| options.parse(option));
    parse_macro_input!(arguments with parser);
    class::class(options, parse_macro_input!(block)).unwrap_or_else(Error::into_compile_error).into()
}

/// Traces each field of a struct or enum, except those marked `#[trace(skip)]`.
#[proc_macro_derive(HostTrace, attributes(trace))]
pub fn derive_host_trace(item: TokenStream) -> TokenStream {
    class::trace(parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

/// A hash of the calling crate's source files, which tells its builds apart.
#[proc_macro]
pub fn source_digest(_: TokenStream) -> TokenStream {
    fn add(path: &std::path::Path, hasher: &mut std::hash::DefaultHasher) -> std::io::Result<()> {
        if !path.is_dir() {
            return std::fs::read(path).map(|bytes| std::hash::Hash::hash(&bytes, hasher));
        }
        let mut paths = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
        paths.sort();
        paths.iter().try_for_each(|path| add(path, hasher))
    }
    let (root, mut hasher) = (std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default(), Default::default());
    add(&std::path::Path::new(&root).join("src"), &mut hasher).expect("the sources are being compiled");
    let digest = std::hash::Hasher::finish(&hasher);
    quote!(#digest).into()
}
