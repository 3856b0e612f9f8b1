package configs

import (
	"bytes"
	"errors"
	"io"
	"math"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"osr/internal/charset"
	"osr/internal/yamlerr"
)

// The YAML library's own decoder stops short of what a file with hard rules
// needs: it has no lines for later checks, and reads a missing value as false.
// So it only parses, and this file walks its tree into the types of spec.go.

// decode fills spec from the file's text, and reports whether that was YAML at all.
func (r *reader) decode(text []byte, spec *fileSpec) bool {
	text, err := charset.Decode(text)
	if unreadable, ok := errors.AsType[*charset.Error](err); ok {
		r.problem(unreadable.Line, unreadable.Fix, "%s", unreadable.What)
		return false
	}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err = decoder.Decode(&document)
	if errors.Is(err, io.EOF) || err == nil && isNull(document.Content[0]) {
		r.problem(1, `write a configuration, or delete the file and run "osr init"`, "the file is empty")
		return false
	}
	if err == nil {
		if err = decoder.Decode(&second); err == nil && !isNull(second.Content[0]) {
			r.problem(second.Line, "remove the --- line", "a second YAML document starts here")
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		r.mistake(yamlerr.Explain(text, 1, err))
		return false
	}
	r.value(document.Content[0], "the file", reflect.ValueOf(spec).Elem())
	return true
}

func (r *reader) mistake(m yamlerr.Mistake) { r.problem(m.Line, m.Fix, "%s", m.What) }

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// value decodes the node, which stands under key, into to.
func (r *reader) value(node *yaml.Node, key string, to reflect.Value) {
	if node.Alias != nil {
		node = node.Alias
	}
	switch {
	case to.Type() == reflect.TypeFor[yaml.Node]():
		to.Set(reflect.ValueOf(*node))
	case isNull(node):
		// A section with everything commented out is harmless; any other blank hides an intent.
		isSection := to.Kind() == reflect.Struct || to.Kind() == reflect.Slice && to.Type().Elem().Kind() == reflect.Struct
		if !isSection {
			r.problem(node.Line, "give it one, or remove it", "%s has no value", key)
		}
	case to.Kind() == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		r.value(node, key, to.Elem())
	case to.Kind() == reflect.Struct:
		r.structure(node, key, to)
	case to.Kind() == reflect.Map:
		to.Set(reflect.MakeMap(to.Type()))
		for _, pair := range r.pairs(node, key) {
			item := reflect.New(to.Type().Elem()).Elem()
			r.value(pair.value, pair.key.Value, item)
			to.SetMapIndex(reflect.ValueOf(pair.key.Value), item)
		}
	case to.Kind() == reflect.Slice:
		r.list(node, key, to)
	default:
		r.scalar(node, key, to)
	}
}

func (r *reader) structure(node *yaml.Node, key string, to reflect.Value) {
	var names []string
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(to.Type()) {
		if name := field.Tag.Get("yaml"); name != "" {
			names, fields[name] = append(names, name), field.Index
		}
	}
	here := place{node.Line, map[string]int{}}
	for _, pair := range r.pairs(node, key) {
		if name := pair.key.Value; r.known(pair.key.Line, "key", names, name) {
			here.keys[name] = pair.key.Line
			r.value(pair.value, name, to.FieldByIndex(fields[name]))
		}
	}
	to.Addr().Interface().(interface{ setPlace(place) }).setPlace(here)
}

type pair struct{ key, value *yaml.Node }

// pairs returns a mapping's keys and values, with those that "<<" merges in.
func (r *reader) pairs(node *yaml.Node, key string) []pair {
	if node.Kind != yaml.MappingNode {
		r.problem(node.Line, "write it as key: value pairs", "%s must be a mapping", key)
		return nil
	}
	var pairs []pair
	seen := map[string]int{}
	// A mapping's own keys come first and so win. Visiting each node once ends cycles.
	queue, visited := []*yaml.Node{node}, map[*yaml.Node]bool{}
	for i := 0; i < len(queue); i++ {
		next := queue[i]
		switch {
		case visited[next]:
		case next.Alias != nil:
			queue = append(queue, next.Alias)
		case next.Kind == yaml.SequenceNode:
			queue = append(queue, next.Content...)
		case next.Kind != yaml.MappingNode:
			r.problem(next.Line, "give it an alias such as *defaults", "<< can only merge a mapping")
		default:
			for j := 0; j < len(next.Content); j += 2 {
				k, v := next.Content[j], next.Content[j+1]
				if mistake, split := yamlerr.SplitNumber(next, j); split {
					r.mistake(mistake)
				} else if first, taken := seen[k.Value]; k.ShortTag() == "!!merge" {
					queue = append(queue, v)
				} else if !taken {
					pairs, seen[k.Value] = append(pairs, pair{k, v}), k.Line
				} else if next == node {
					r.problem(k.Line, "keep one of them", "%s is already set on line %d", k.Value, first)
				}
			}
		}
		visited[next] = true
	}
	return pairs
}

func (r *reader) list(node *yaml.Node, key string, to reflect.Value) {
	items := node.Content
	switch {
	case node.Kind == yaml.ScalarNode && to.Type().Elem().Kind() == reflect.String:
		items = []*yaml.Node{node} // region: eu means region: [eu].
		r.severalInOne(node, key, ",;")
	case node.Kind != yaml.SequenceNode:
		r.problem(node.Line, `start each item with "- "`, "%s must be a list", key)
		return
	}
	to.Set(reflect.MakeSlice(to.Type(), len(items), len(items)))
	for i, item := range items {
		if spec, ok := to.Index(i).Addr().Interface().(interface{ setPlace(place) }); ok {
			spec.setPlace(place{line: item.Line}) // Stands if the item is blank.
		}
		if node.Style&yaml.FlowStyle != 0 && key != "examples" && key != "command" {
			r.severalInOne(item, key, ";")
		}
		r.value(item, "an item of "+key, to.Index(i))
	}
}

// severalInOne reports a list that YAML reads as one name, which nothing would ever match.
func (r *reader) severalInOne(node *yaml.Node, key, separators string) {
	if !yamlerr.IsPlain(node) || !strings.ContainsAny(node.Value, separators) {
		return
	}
	names := strings.FieldsFunc(node.Value, func(c rune) bool { return strings.ContainsRune(separators, c) })
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	r.problem(node.Line, "write ["+strings.Join(names, ", ")+"], or quote it", "%s has %q as one item", key, node.Value)
}

var (
	curlyQuoted = regexp.MustCompile(`^([“”„«»][^“”„«»]*[“”«»]|[‘’‚][^‘‚]*[‘’])$`)
	leadingZero = regexp.MustCompile(`^\+?0[\d_]+$`)
	thousands   = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	// freeText matches the keys whose values may well hold a #.
	freeText = regexp.MustCompile(`^(an item of )?(regexp|terms|allow_values|description|examples|notice)$`)
)

// misread reports a value without quotes that YAML takes for something else than its author will have meant.
func (r *reader) misread(node *yaml.Node, key string, kind reflect.Kind) {
	switch isNumber := kind == reflect.Int || kind == reflect.Float64; {
	case !yamlerr.IsPlain(node):
	case curlyQuoted.MatchString(node.Value):
		r.problem(node.Line, `use straight quotes (")`, "the curly quotes in %s would be part of the value", node.Value)
	case yamlerr.HashInText(node) && freeText.MatchString(key):
		r.problem(node.Line, "put the text in single quotes, or a space after the #", "the # here starts a comment, which cuts %s short", key)
	case isNumber && leadingZero.MatchString(node.Value):
		r.problem(node.Line, "write it without the leading 0", "%s cannot be %q, since a leading 0 means octal", key, node.Value)
	// In a price or a weight, three decimals are usual and thousands are not.
	case thousands.MatchString(node.Value) && (strings.HasSuffix(key, "_ms") || strings.HasSuffix(key, "_mib")):
		r.problem(node.Line, "write thousands with no mark, or use fewer decimals", "%s of %s could have decimals or thousands", key, node.Value)
	}
}

func (r *reader) scalar(node *yaml.Node, key string, to reflect.Value) {
	ok := node.Kind == yaml.ScalarNode && node.Decode(to.Addr().Interface()) == nil
	var want string
	switch v := to.Interface().(type) {
	case bool:
		want = "true or false"
	case share:
		want, ok = "a number from 0 to 1", ok && v >= 0 && v <= 1
	case amount:
		want, ok = "a number of 0 or more", ok && v >= 0 && v <= math.MaxInt32
	case count:
		want, ok = "a whole number of 0 or more", ok && v >= 0 && v <= math.MaxInt32 && node.ShortTag() == "!!int"
	case time.Duration:
		want, ok = "a time with its unit, such as 30s, 10m or 24h", ok && v > 0
	case pathname:
		// Between double quotes, the \t of C:\temp is a tab.
		want = "a path without ~, in single quotes if it has backslashes"
		ok = ok && !strings.HasPrefix(filepath.ToSlash(string(v))+"/", "~/") && !strings.ContainsFunc(string(v), unicode.IsControl)
	default:
		want = "plain text"
	}
	switch {
	case ok:
		r.misread(node, key, to.Kind())
	case to.Kind() == reflect.Float64 && strings.Contains(node.Value, ","):
		r.problem(node.Line, "write decimals with a point, and thousands with no mark", "%s cannot be %q", key, node.Value)
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 && slices.Contains([]reflect.Kind{reflect.Bool, reflect.Int, reflect.Float64}, to.Kind()):
		r.problem(node.Line, "use "+want+", without quotes", "%s cannot be the text %q", key, node.Value)
	case node.Kind == yaml.ScalarNode:
		r.problem(node.Line, "use "+want, "%s cannot be %q", key, node.Value)
	default:
		r.problem(node.Line, "use "+want, "%s cannot be a list or a mapping", key)
	}
}
