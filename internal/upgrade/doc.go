// Package upgrade has no code, only the tests that keep what an earlier release stored readable, and what it exported in place.
//
// Each folder of testdata is a data_dir as one release wrote it. No such folder is ever rewritten: if a
// test here fails, a change has broken somebody's data. docs/upgrades.md says how to change a format.
package upgrade
