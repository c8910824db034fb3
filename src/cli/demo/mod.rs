//! `gdsrun demo`.

mod city;
