package upgrade

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

var addNames = flag.Bool("add-names", false, "add the newly exported names to testdata/api.txt")

// A line of the file is a promise. It is added when a name is exported, and never changed or removed.
func TestTheGoAPIOnlyGrows(t *testing.T) {
	const path = "testdata/api.txt"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	promised, exported := slices.Collect(strings.Lines(string(text))), exportedAPI(t)
	for _, line := range promised {
		if !slices.Contains(exported, line) {
			t.Errorf("programs rely on this, which is gone or changed: %s", line)
		}
	}
	if *addNames && !t.Failed() {
		if err := os.WriteFile(path, []byte(strings.Join(exported, "")), 0o600); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range exported {
		if !slices.Contains(promised, line) {
			t.Errorf("this is new; unexport it, or promise it for good with -add-names: %s", line)
		}
	}
}

// exportedAPI has a line for each name, field and method that a program outside osr can use.
func exportedAPI(t *testing.T) (lines []string) {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: "../.."},
		"./catalogue/...", "./configs/...", "./eval/...", "./guard/...", "./ledger/...", "./router/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the packages do not load: %v", err)
	}
	for _, p := range loaded {
		if strings.Contains(p.PkgPath, "/internal/") {
			continue
		}
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				for _, part := range describe(object) {
					lines = append(lines, fmt.Sprintf("%s.%s%s\n", p.PkgPath, name, part))
				}
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func describe(object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{" const " + spell(object.Type()) + " = " + object.Val().ExactString()}
	case *types.TypeName:
		parts := []string{" type " + spell(object.Type().Underlying())}
		if fields, ok := object.Type().Underlying().(*types.Struct); ok {
			parts[0] = " type struct"
			for field := range fields.Fields() {
				if field.Exported() {
					parts = append(parts, "."+field.Name()+" "+spell(field.Type()))
				}
			}
		}
		for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
			if method.Obj().Exported() {
				parts = append(parts, "."+method.Obj().Name()+" "+spell(method.Type()))
			}
		}
		return parts
	}
	return []string{" " + spell(object.Type())}
}

// spell leaves out the names of a function's parameters, which may change.
func spell(t types.Type) string {
	if f, ok := t.(*types.Signature); ok {
		unnamed := func(tuple *types.Tuple) *types.Tuple {
			var bare []*types.Var
			for v := range tuple.Variables() {
				bare = append(bare, types.NewParam(v.Pos(), v.Pkg(), "", v.Type()))
			}
			return types.NewTuple(bare...)
		}
		t = types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}
