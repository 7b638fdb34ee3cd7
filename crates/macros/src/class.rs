//! The embedding API's macros: a Rust type as a JavaScript class, and the tracing of the values that it holds.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DeriveInput, Error, Fields, FnArg, ImplItem, ItemImpl, LitStr, Pat, Result, Signature, Type,
    parse_quote,
};

#[derive(Default)]
pub struct ClassOptions {
    name: Option<LitStr>,
    parent: Option<Type>,
}

impl ClassOptions {
    pub fn parse(&mut self, option: ParseNestedMeta<'_>) -> Result<()> {
        if option.path.is_ident("name") {
            self.name = Some(option.value()?.parse()?);
        } else if option.path.is_ident("extends") {
            self.parent = Some(option.value()?.parse()?);
        } else {
            return Err(option.error("expected `name` or `extends`"));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Constructor,
    Method,
    Getter,
    Setter,
    Skipped,
}

/// Reads and removes the `#[js(…)]` attributes.
fn take_options(attributes: &mut Vec<Attribute>) -> Result<(Role, Option<String>)> {
    const ROLES: [(&str, Role); 4] =
        [("constructor", Role::Constructor), ("get", Role::Getter), ("set", Role::Setter), ("skip", Role::Skipped)];
    let (mut role, mut name) = (Role::Method, None);
    for attribute in attributes.extract_if(.., |attribute| attribute.path().is_ident("js")) {
        attribute.parse_nested_meta(|option| {
            match ROLES.iter().find(|(word, _)| option.path.is_ident(word)) {
                Some(&(_, chosen)) if role == Role::Method => role = chosen,
                None if option.path.is_ident("name") => name = Some(option.value()?.parse::<LitStr>()?.value()),
                _ => return Err(option.error("expected `name`, and one of `constructor`, `get`, `set` or `skip`")),
            }
            Ok(())
        })?;
    }
    Ok((role, name))
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut text = words.next().unwrap_or_default().to_owned();
    for mut letters in words.map(str::chars) {
        text.extend(letters.next().map_or('_', |first| first.to_ascii_uppercase()).to_string().chars().chain(letters));
    }
    text
}

fn function(signature: &Signature, role: Role, name: Option<String>) -> Result<TokenStream> {
    if signature.asyncness.is_some() {
        return Err(Error::new(signature.span(), "take a `&mut Context` and return `js.promise(future)` instead"));
    }
    let (mut reads, mut arguments, mut length) = (Vec::new(), Vec::new(), 0_usize);
    let (mut borrow, mut is_static) = (None, true);
    for (position, input) in signature.inputs.iter().enumerate() {
        let local = format_ident!("argument{position}");
        let input = match input {
            FnArg::Typed(input) => input,
            FnArg::Receiver(receiver) => {
                let words: Vec<_> = receiver.to_token_stream().into_iter().map(|token| token.to_string()).collect();
                if role == Role::Constructor || !words.contains(&"&".into()) {
                    return Err(Error::new(receiver.span(), "a method borrows `self`, and a constructor has none"));
                }
                borrow = Some(if words.contains(&"mut".into()) { quote!(with_this_mut) } else { quote!(with_this) });
                arguments.push(quote!(this));
                is_static = false;
                continue;
            }
        };
        let (read, argument) = match (&*input.pat, &*input.ty) {
            (_, Type::Reference(reference)) if reference.mutability.is_some() => {
                arguments.push(quote!(js));
                continue;
            }
            (Pat::Ident(pattern), _) if pattern.ident == "this" => {
                is_static = false;
                (quote!(call.this()?), quote!(#local))
            }
            (_, Type::Reference(reference)) if matches!(*reference.elem, Type::Slice(_)) => {
                (quote!(call.rest(#length)), quote!(&#local))
            }
            (_, declared) => {
                let index = length;
                length += 1;
                match declared {
                    Type::Reference(reference) => {
                        let owned = &reference.elem;
                        (quote!(call.argument::<<#owned as ::std::borrow::ToOwned>::Owned>(#index)?), quote!(&#local))
                    }
                    _ => (quote_spanned!(declared.span()=> call.argument::<#declared>(#index)?), quote!(#local)),
                }
            }
        };
        reads.push(quote!(let #local = #read;));
        arguments.push(argument);
    }

    let ident = &signature.ident;
    let result = quote!(Self::#ident(#(#arguments),*));
    let converted = quote!(::propfan::IntoJs::into_js(#result, js));
    let body = match borrow {
        _ if role == Role::Constructor => quote!(call.construct::<Self, _>(|js| { let _ = &js; #result })),
        Some(borrow) => quote!(call.#borrow::<Self>(|this, js| #converted)),
        None => quote!(let js = call.context(); #converted),
    };
    let own_name = ident.unraw().to_string();
    let bare = own_name.strip_prefix("set_").filter(|_| role == Role::Setter).unwrap_or(&own_name);
    let (name, length) = (name.unwrap_or_else(|| camel_case(bare)), length as u32);
    let role = match role {
        Role::Constructor => quote!(Constructor),
        Role::Getter => quote!(Getter),
        Role::Setter => quote!(Setter),
        Role::Method | Role::Skipped => quote!(Method),
    };
    let behaviour = quote!(Call(|mut call| { let _ = &mut call; #(#reads)* #body }));
    Ok(member(&name, &role, is_static, length, &behaviour))
}

fn member(name: &str, role: &TokenStream, is_static: bool, length: u32, behaviour: &TokenStream) -> TokenStream {
    quote!(::propfan::__private::Member {
        name: #name,
        role: ::propfan::__private::Role::#role,
        is_static: #is_static,
        length: #length,
        behaviour: ::propfan::__private::Behaviour::#behaviour,
    })
}

fn members(block: &mut ItemImpl) -> Result<Vec<TokenStream>> {
    let (mut members, mut has_constructor) = (Vec::new(), false);
    for item in &mut block.items {
        let (attributes, signature, ident) = match item {
            ImplItem::Fn(item) => (&mut item.attrs, Some(&item.sig), &item.sig.ident),
            ImplItem::Const(item) => (&mut item.attrs, None, &item.ident),
            _ => continue,
        };
        let member = match (take_options(attributes)?, signature) {
            ((Role::Skipped, _), _) => continue,
            ((Role::Constructor, _), _) if std::mem::replace(&mut has_constructor, true) => {
                return Err(Error::new(ident.span(), "a class has only one constructor"));
            }
            ((role, name), Some(signature)) => function(signature, role, name)?,
            ((_, name), None) => {
                let behaviour = quote!(Value(|js| ::propfan::IntoJs::into_js(Self::#ident, js)));
                member(&name.unwrap_or_else(|| ident.to_string()), &quote!(Constant), true, 0, &behaviour)
            }
        };
        let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        members.push(quote!(#(#conditions)* #member));
    }
    Ok(members)
}

pub fn class(ClassOptions { name, parent }: ClassOptions, mut block: ItemImpl) -> Result<TokenStream> {
    let members = members(&mut block)?;
    let (class, (parameters, _, bounds)) = (&block.self_ty, block.generics.split_for_impl());
    let name = match (name, &**class) {
        (Some(name), _) => name.value(),
        (None, Type::Path(path)) if let Some(last) = path.path.segments.last() => last.ident.unraw().to_string(),
        _ => return Err(Error::new(class.span(), "give this class a `name`")),
    };
    let definition = parent.as_ref().map(|parent| quote!(Some(<#parent as ::propfan::Class>::DEFINITION)));
    let (definition, parent) = (definition.unwrap_or_else(|| quote!(None)), parent.as_slice());
    Ok(quote! {
        #block

        impl #parameters ::propfan::Class for #class #bounds {
            const DEFINITION: &'static ::propfan::__private::Definition = &::propfan::__private::Definition {
                name: #name,
                id: ::std::any::TypeId::of::<Self>(),
                parent: #definition,
                members: &[#(#members),*],
            };

            #(
                fn ancestor(&self, class: ::std::any::TypeId) -> Option<&dyn ::std::any::Any> {
                    ::propfan::__private::part::<#parent>(&self.base, class)
                }

                fn ancestor_mut(&mut self, class: ::std::any::TypeId) -> Option<&mut dyn ::std::any::Any> {
                    ::propfan::__private::part_mut::<#parent>(&mut self.base, class)
                }
            )*
        }

        impl #parameters ::propfan::IntoJs for #class #bounds {
            fn into_js(self, js: &mut ::propfan::Context) -> ::propfan::Result<::propfan::Value> {
                ::propfan::IntoJs::into_js(::propfan::Instance::new(js, self)?, js)
            }
        }
    })
}

/// The arm of a `match` that traces one struct or variant.
fn trace_fields(path: &TokenStream, fields: &Fields) -> TokenStream {
    let traced = fields.members().zip(fields).filter(|(_, field)| crate::is_traced(field));
    let (members, locals): (Vec<_>, Vec<_>) = traced
        .enumerate()
        .map(|(index, (member, field))| (member, format_ident!("field{index}", span = field.ty.span())))
        .unzip();
    quote!(#path { #(#members: ref #locals,)* .. } => { #(::propfan::Trace::trace(#locals, _visitor);)* })
}

pub fn trace(DeriveInput { ident, mut generics, data, .. }: DeriveInput) -> Result<TokenStream> {
    let arms = match &data {
        Data::Struct(data) => vec![trace_fields(&quote!(Self), &data.fields)],
        Data::Enum(data) => {
            let paths = data.variants.iter().map(|variant| &variant.ident).map(|name| quote!(Self::#name));
            paths.zip(&data.variants).map(|(path, variant)| trace_fields(&path, &variant.fields)).collect()
        }
        Data::Union(_) => return Err(Error::new(ident.span(), "a union cannot be traced")),
    };
    generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(::propfan::Trace)));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        impl #parameters ::propfan::Trace for #ident #arguments #bounds {
            fn trace(&self, _visitor: &mut ::propfan::Visitor<'_>) {
                match *self { #(#arms)* }
            }
        }
    })
}
