//! Spaces, collectors, barriers and roots.
