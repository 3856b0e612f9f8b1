package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"osr/internal/embed/embedtest"
)

// model returns the command "model DIR", which puts a tiny embedding model in a folder.
func model(t *testing.T) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) != 1 {
			ts.Fatalf("usage: model DIR")
		}
		ts.Check(os.CopyFS(ts.MkAbs(args[0]), os.DirFS(embedtest.Write(t, embedtest.Tiny).Dir)))
	}
}
