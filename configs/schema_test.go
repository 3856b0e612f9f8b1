package configs

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"go.yaml.in/yaml/v3"

	"osr/internal/wire"
)

// twoJudges puts a configuration to both the schema and the loader.
type twoJudges struct {
	t      *testing.T
	schema *jsonschema.Schema
	file   string
}

func newJudges(t *testing.T) *twoJudges {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	compiler := jsonschema.NewCompiler()
	if err := errors.Join(err, compiler.AddResource("osr.schema.json", document)); err != nil {
		t.Fatal(err)
	}
	return &twoJudges{t, compiler.MustCompile("osr.schema.json"), filepath.Join(t.TempDir(), DefaultFile)}
}

func (j *twoJudges) validate(text string) error {
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	return j.schema.Validate(value)
}

func (j *twoJudges) load(text string) (*Config, error) {
	if err := os.WriteFile(j.file, []byte(text), 0o600); err != nil {
		j.t.Fatal(err)
	}
	return Load(j.t.Context(), Source{File: j.file, BuiltinPrices: true})
}

// schemaKeys returns what the schema says of each key, by a path such as providers.#.id, with references followed.
func schemaKeys() map[string]map[string]gjson.Result {
	root, keys := gjson.ParseBytes(Schema()), map[string]map[string]gjson.Result{}
	var resolve func(node gjson.Result) map[string]gjson.Result
	resolve = func(node gjson.Result) map[string]gjson.Result {
		all := node.Map()
		for _, ref := range []string{"$ref", "allOf.0.$ref", "anyOf.0.$ref"} {
			if name, ok := strings.CutPrefix(node.Get(ref).Str, "#/definitions/"); ok {
				maps.Copy(all, resolve(root.Get("definitions."+name)))
			}
		}
		return all
	}
	var walk func(section map[string]gjson.Result, prefix string)
	walk = func(section map[string]gjson.Result, prefix string) {
		for name, node := range section["properties"].Map() {
			key := resolve(node)
			keys[prefix+name] = key
			walk(key, prefix+name+".")
			walk(key["items"].Map(), prefix+name+".#.")
		}
	}
	walk(root.Map(), "")
	return keys
}

// loaderKeys returns the type of each key that the loader takes, by the same paths.
func loaderKeys(section reflect.Type, prefix string) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(section) {
		name, inner := field.Tag.Get("yaml"), field.Type
		if name == "" {
			continue
		}
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		keys[prefix+name] = inner
		if inner.Kind() == reflect.Slice {
			name, inner = name+".#", inner.Elem()
		}
		if inner.Kind() == reflect.Struct && inner.PkgPath() == section.PkgPath() {
			maps.Copy(keys, loaderKeys(inner, prefix+name+"."))
		}
	}
	return keys
}

func TestTheSchemaHasTheLoadersKeys(t *testing.T) {
	described := schemaKeys()
	if diff := cmp.Diff(slices.Sorted(maps.Keys(loaderKeys(reflect.TypeFor[fileSpec](), ""))), slices.Sorted(maps.Keys(described))); diff != "" {
		t.Errorf("the keys (-loader +schema):\n%s", diff)
	}
	for path, key := range described {
		if key["description"].Str == "" {
			t.Errorf("%s has no description", path)
		}
		for _, section := range []map[string]gjson.Result{key, key["items"].Map()} {
			if section["properties"].Exists() && section["additionalProperties"].Type != gjson.False {
				t.Errorf("%s admits unknown keys", path)
			}
		}
	}
}

// eachKey runs check for every key of the schema, on testdata/every_key.yaml as JSON, with the first place where that sets the key.
func eachKey(t *testing.T, check func(file, at, path string, key map[string]gjson.Result)) {
	text, err := os.ReadFile("testdata/every_key.yaml")
	var object wire.Object
	if err := errors.Join(err, yaml.Unmarshal(text, &object)); err != nil {
		t.Fatal(err)
	}
	file := string(object.JSON())
	for path, key := range schemaKeys() {
		at := ""
		for i := 9; i >= 0; i-- {
			if place := strings.ReplaceAll(strings.Replace(path, "#", fmt.Sprint(i), 1), "#", "0"); gjson.Get(file, place).Exists() {
				at = place
			}
		}
		if at == "" {
			t.Errorf("testdata/every_key.yaml does not set %s", path)
			continue
		}
		check(file, at, path, key)
	}
}

func with(file, at, raw string) string {
	changed, _ := sjson.SetRaw(file, at, raw) // The path has been found in the file.
	return changed
}

// choices matches the loader's refusal of a word that is not among a fixed few.
var choices = regexp.MustCompile(`unknown (?:\w+ setting|kind|API|capability) "[^"]*"; use one of (.*)`)

func TestTheSchemaHasTheLoadersChoices(t *testing.T) {
	judges, types := newJudges(t), loaderKeys(reflect.TypeFor[fileSpec](), "")
	eachKey(t, func(file, at, path string, key map[string]gjson.Result) {
		if types[path] != reflect.TypeFor[string]() && types[path] != reflect.TypeFor[[]string]() {
			return
		}
		var taken, listed []string
		_, err := judges.load(with(file, at, `"qqqqqqqq"`))
		if match := choices.FindStringSubmatch(fmt.Sprint(err)); match != nil {
			taken = strings.Split(match[1], ", ")
		}
		for _, value := range key["enum"].Array() {
			listed = append(listed, value.Str)
		}
		if !slices.Equal(taken, listed) {
			t.Errorf("%s: the loader takes %q, and the schema %q", path, taken, listed)
		}
	})
}

func TestTheSchemaTakesTheValuesThatTheLoaderDoes(t *testing.T) {
	t.Parallel()
	probes := map[string][]string{
		"share":    {"-1", "0", "1", "2"},
		"amount":   {"-1", "0", "0.5", "2"},
		"count":    {"-1", "0", "1", "200.5"},
		"bool":     {"true", "false"},
		"Duration": {`"1h0.5m"`, `"0s"`, `"7d"`},
		"pathname": {`"~/a"`, `"~a"`},
	}
	judges, types := newJudges(t), loaderKeys(reflect.TypeFor[fileSpec](), "")
	eachKey(t, func(file, at, path string, key map[string]gjson.Result) {
		if strings.HasPrefix(path, "keys.#.guard.") {
			return // It shares its definition with guard.
		}
		values := append(slices.Clone(probes[types[path].Name()]), "null")
		if least := key["minimum"]; least.Num > 0 {
			values = append(values, least.Raw, fmt.Sprint(least.Num-1))
		}
		for _, value := range values {
			changed := with(file, at, value)
			_, loaded := judges.load(changed)
			validated := judges.validate(changed)
			// What is left blank may be missed elsewhere, which only the loader can know.
			if missed := value == "null" && loaded != nil && !strings.Contains(loaded.Error(), "has no value"); missed {
				continue
			}
			if (loaded == nil) != (validated == nil) {
				t.Errorf("%s: %s\nthe loader: %v\nthe schema: %v", at, value, loaded, validated)
			}
		}
	})
}

func TestTheSchemaRequiresTheKeysThatTheLoaderDoes(t *testing.T) {
	t.Parallel()
	// These are needed only because of other settings, which the schema does not see.
	dependent := []string{
		"providers", "catalogue", "mcp_servers", "catalogue.#.provider", "catalogue.#.http.headers", "catalogue.#.http.api_key_env",
		"catalogue.#.price.input", "catalogue.#.price.output", "catalogue.#.price.tiers.#.input", "catalogue.#.price.tiers.#.output",
	}
	judges := newJudges(t)
	eachKey(t, func(file, at, path string, _ map[string]gjson.Result) {
		without, _ := sjson.Delete(file, at)
		_, loaded := judges.load(without)
		if validated := judges.validate(without); (loaded != nil && !slices.Contains(dependent, path)) != (validated != nil) {
			t.Errorf("without %s\nthe loader: %v\nthe schema: %v", at, loaded, validated)
		}
	})
}

func TestTheSchemasDefaultsAreTheLoaders(t *testing.T) {
	t.Parallel()
	judges := newJudges(t)
	eachKey(t, func(file, at, path string, key map[string]gjson.Result) {
		inherits := strings.HasPrefix(path, "keys.#.") || strings.HasPrefix(path, "providers.#.timeouts.")
		if !key["default"].Exists() || inherits {
			return
		}
		without, _ := sjson.Delete(file, at)
		omitted, omittedErr := judges.load(without)
		given, givenErr := judges.load(with(file, at, key["default"].Raw))
		// An entry notes which of its figures were not given.
		estimates := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Estimates" }, cmp.Ignore())
		if err := errors.Join(omittedErr, givenErr); err != nil {
			t.Errorf("%s: %v", at, err)
		} else if diff := cmp.Diff(omitted, given, estimates, cmpopts.IgnoreFields(Config{}, "Known", "brought")); diff != "" {
			t.Errorf("%s (-left out +its default in the schema):\n%s", at, diff)
		}
	})
}

// Whatever the loader takes of the manual, the starter and the commands' scripts, the schema takes too.
func TestValidFilesPassTheSchema(t *testing.T) {
	starter, err := Starter(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	files := []string{string(starter)}
	pages, _ := filepath.Glob("../docs/*.md")
	scripts, _ := filepath.Glob("../cmd/osr/testdata/script/*.txtar")
	for _, name := range slices.Concat(pages, scripts, []string{"../README.md", "testdata/every_key.yaml"}) {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, string(text))
		for _, example := range yamlExample.FindAllStringSubmatch(string(text), -1) {
			files = append(files, example[1])
		}
		for _, file := range txtar.Parse(text).Files {
			files = append(files, string(file.Data))
		}
	}
	judges, valid := newJudges(t), 0
	for _, file := range files {
		if _, err := judges.load(file); err == nil {
			valid++
			if err := judges.validate(file); err != nil {
				t.Errorf("%v\nin:\n%s", err, file)
			}
		}
	}
	if valid < 40 {
		t.Errorf("only %d files were valid", valid)
	}
}

// visible matches the mistakes that lie in one key or mapping, and so that a schema can see.
var visible = regexp.MustCompile(`unknown (key|\w+ setting|kind|capability)|cannot be (a list|the text|"[^.])|must be a|has no (value|id|kind|name|type)|is empty|requires nothing|` +
	`needs (cert_file|one way)|not an http|not a PostgreSQL|below 1|no room|every text|matches nothing|listen on "8787"`)

func TestMistakesFailTheSchemaOnTheirLines(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/mistakes.txtar")
	if err != nil {
		t.Fatal(err)
	}
	judges, checked := newJudges(t), 0
	for _, file := range archive.Files {
		text := strings.Replace(string(file.Data), "BASE\n", "catalogue:\n  - {id: big, kind: model}\n", 1)
		var document yaml.Node
		invalid, ok := errors.AsType[*jsonschema.ValidationError](judges.validate(text))
		refused := map[int]bool{}
		if ok && yaml.Unmarshal([]byte(text), &document) == nil && document.Content != nil {
			markLines(refused, document.Content[0], invalid)
		}
		for i, line := range strings.Split(text, "\n") {
			if setting, mark, _ := strings.Cut(line, " #! "); setting != "" && visible.MatchString(mark) {
				if checked++; !refused[i+1] {
					t.Errorf("%s: the schema takes %s", file.Name, line)
				}
			}
		}
	}
	if checked < 60 {
		t.Errorf("only %d mistakes were checked", checked)
	}
}

// markLines notes the line of each value, and of each unknown key, that the schema refuses.
func markLines(lines map[int]bool, root *yaml.Node, invalid *jsonschema.ValidationError) {
	for _, cause := range invalid.Causes {
		markLines(lines, root, cause)
	}
	if len(invalid.Causes) > 0 {
		return
	}
	node := root
	for _, step := range invalid.InstanceLocation {
		node = child(node, step)
	}
	if unknown, ok := invalid.ErrorKind.(*kind.AdditionalProperties); ok {
		for _, name := range unknown.Properties {
			lines[child(node, name).Line] = true
		}
		return
	}
	lines[node.Line] = true
}

// child returns a list's item or a mapping's value, or the mapping if the key was merged in.
func child(node *yaml.Node, step string) *yaml.Node {
	for i, inner := range node.Content {
		if node.Kind == yaml.SequenceNode && fmt.Sprint(i) == step || node.Kind == yaml.MappingNode && i%2 == 1 && node.Content[i-1].Value == step {
			return inner
		}
	}
	return node
}
