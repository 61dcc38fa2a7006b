//! The spline component.
