//! The two ways to run the one grammar: building a tree, or building nothing.
//!
//! The grammar makes each node in a closure. The preparser never calls those closures, and its nodes
//! take no space, so all that remains of the grammar there is the checking.

use std::convert::Infallible;
use std::marker::PhantomData;

use bumpalo::Bump;
use bumpalo::collections::Vec;

pub(super) trait Builder: Copy {
    const BUILDS: bool;
    type Stored<T: Copy>: Copy;
    /// Has a value only if the builder builds.
    type Proof: Copy;

    fn node<T: Copy>(self, make: impl FnOnce(Tree<Self>) -> T) -> Node<Self, T>;
    fn load<T: Copy>(proof: Self::Proof, stored: Self::Stored<T>) -> T;
}

/// A `T` if `B` builds, and otherwise nothing.
#[derive(Clone, Copy)]
pub(super) struct Node<B: Builder, T: Copy>(B::Stored<T>);

/// Given to the closures that make nodes, to open the nodes made before.
#[derive(Clone, Copy)]
pub(super) struct Tree<B: Builder>(B::Proof);

impl<B: Builder> Tree<B> {
    #[inline]
    pub fn get<T: Copy>(self, node: Node<B, T>) -> T {
        B::load(self.0, node.0)
    }

    #[inline]
    pub fn optional<T: Copy>(self, node: Option<Node<B, T>>) -> Option<T> {
        node.map(|node| self.get(node))
    }
}

#[derive(Clone, Copy)]
pub(super) struct TreeBuilder;

impl TreeBuilder {
    pub fn get<T: Copy>(self, node: Node<Self, T>) -> T {
        node.0
    }
}

impl Builder for TreeBuilder {
    const BUILDS: bool = true;
    type Stored<T: Copy> = T;
    type Proof = ();

    #[inline]
    fn node<T: Copy>(self, make: impl FnOnce(Tree<Self>) -> T) -> Node<Self, T> {
        Node(make(Tree(())))
    }

    #[inline]
    fn load<T: Copy>((): (), stored: T) -> T {
        stored
    }
}

#[derive(Clone, Copy)]
pub(super) struct Preparser;

impl Builder for Preparser {
    const BUILDS: bool = false;
    type Stored<T: Copy> = ();
    type Proof = Infallible;

    #[inline]
    fn node<T: Copy>(self, _: impl FnOnce(Tree<Self>) -> T) -> Node<Self, T> {
        Node(())
    }

    fn load<T: Copy>(proof: Infallible, (): ()) -> T {
        match proof {}
    }
}

/// A growing slice of nodes.
pub(super) struct List<'a, B, T> {
    items: Vec<'a, T>,
    builder: PhantomData<B>,
}

impl<'a, B: Builder, T: Copy> List<'a, B, T> {
    #[inline]
    pub fn new(arena: &'a Bump) -> Self {
        Self { items: Vec::new_in(arena), builder: PhantomData }
    }

    #[inline]
    pub fn push(&mut self, b: B, make: impl FnOnce(Tree<B>) -> T) {
        b.node(|t| self.items.push(make(t)));
    }

    #[inline]
    pub fn add(&mut self, b: B, node: Node<B, T>) {
        self.push(b, |t| t.get(node));
    }

    #[inline]
    pub fn finish(self) -> &'a [T] {
        self.items.into_bump_slice()
    }
}
