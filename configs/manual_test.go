package configs

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"osr/router"
)

var yamlExample = regexp.MustCompile("(?s)```yaml.*?\n(.*?)```")

func manual(t *testing.T) string { return page(t, "configuration") }

func page(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../docs/" + name + ".md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheManualsExamplesLoad(t *testing.T) {
	examples := yamlExample.FindAllStringSubmatch(manual(t)+page(t, "providers")+page(t, "routing")+page(t, "replicas"), -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	file := filepath.Join(t.TempDir(), DefaultFile)
	for _, example := range examples {
		if err := os.WriteFile(file, []byte(example[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(t.Context(), Source{File: file}); err != nil {
			t.Errorf("%v\nin the example:\n%s", err, example[1])
		}
	}
}

func TestTheManualGivesTheDefaultWeights(t *testing.T) {
	w := router.DefaultWeights()
	if want := fmt.Sprintf("`%g`, `%g`, `%g`, `%g`", w.Quality, w.Cost, w.Speed, w.Safety); !strings.Contains(manual(t), want) {
		t.Errorf("docs/configuration.md does not give the default weights as %s", want)
	}
}

// A key counts as named if its path, such as `providers[].base_url`, stands in the page.
// The keys of a section that the schema uses in several places are needed under one of them.
func TestTheManualNamesEveryKey(t *testing.T) {
	page, paths, named := manual(t), map[string]string{}, map[string]bool{}
	var walk func(section reflect.Type, prefix string)
	walk = func(section reflect.Type, prefix string) {
		for _, field := range reflect.VisibleFields(section) {
			key := field.Tag.Get("yaml")
			if key == "" {
				continue
			}
			id, path, inner := section.Name()+"."+key, prefix+key, field.Type
			for ; inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice; inner = inner.Elem() {
				if inner.Kind() == reflect.Slice && inner.Elem().Kind() == reflect.Struct {
					path += "[]"
				}
			}
			paths[id] = path
			named[id] = named[id] || strings.Contains(page, "`"+path+"`") || strings.Contains(page, "`"+path+".")
			if inner.Kind() == reflect.Struct && inner.PkgPath() == section.PkgPath() {
				walk(inner, path+".")
			}
		}
	}
	walk(reflect.TypeFor[fileSpec](), "")
	for id, path := range paths {
		if !named[id] {
			t.Errorf("docs/configuration.md does not name `%s`", path)
		}
	}
}
