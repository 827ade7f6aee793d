//! Real servers and a scripted browser for Connectory's tests and benchmarks.
