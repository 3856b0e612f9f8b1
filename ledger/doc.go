// Package ledger stores what osr did and what it cost: requests, the outcomes that the router learns
// from, and keys. Several processes may share one ledger: on one machine in SQLite, and on many in
// PostgreSQL. So a program can [Open] the ledger of a gateway that is running.
//
// To read it, [Ledger.Summary] and [Ledger.Hours] add requests up, and [Ledger.Requests],
// [Ledger.Page] and [Ledger.Request] return them. [Ledger.CreateKey], [Ledger.SetTerms] and
// [Ledger.RevokeKey] manage keys, and [Ledger.Backup] copies it all.
//
// The rest is for a gateway. For each request it calls [Ledger.Authenticate] and [Ledger.Admit],
// [Ledger.Reserve] if the key has a budget, and at the end [Ledger.Record]. Beside its
// requests it calls [Ledger.Tend] and [Ledger.TendHolds].
//
// When a write's context ends, the call returns, but a change that was already queued may still be made.
package ledger
