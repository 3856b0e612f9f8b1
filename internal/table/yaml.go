package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"osr/internal/yamlerr"
)

// readYAML reads documents that each hold a list of rows, or one row.
func readYAML(text []byte) ([]Row, error) {
	var rows []Row
	lines := strings.Split(string(text), "\n")
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, yamlError(text, 1, err)
		}
		if err := keepText(lines, &document); err != nil {
			return nil, err
		}
		items := document.Content
		if items[0].Kind == yaml.SequenceNode {
			items = items[0].Content
		}
		for _, item := range items {
			if item.ShortTag() == "!!null" {
				continue
			}
			row, err := yamlRow(item)
			if err != nil {
				return nil, err
			}
			rows = append(rows, Row{item.Line, row})
		}
	}
}

func yamlError(text []byte, line int, err error) error {
	mistake := yamlerr.Explain(text, line, err)
	return at(mistake.Line, mistake)
}

// keepText stops dates and keys from turning into what JSON does not have, and a value from losing its end to a comment or a comma.
func keepText(lines []string, node *yaml.Node) error {
	if node.ShortTag() == "!!str" && yamlerr.HashInText(node) {
		return cutByComment(node)
	}
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.ShortTag() != "!!merge"
		if isKey {
			if err := checkPair(lines, node, i); err != nil {
				return err
			}
		}
		if isKey || child.Kind == yaml.ScalarNode && child.ShortTag() == "!!timestamp" {
			child.Tag = "!!str"
		}
		if err := keepText(lines, child); err != nil {
			return err
		}
	}
	return nil
}

func cutByComment(node *yaml.Node) error {
	return at(node.Line, errors.New("the # here starts a comment; put the text in quotes or, for a comment, two spaces before the # and one after"))
}

func isProse(key *yaml.Node) bool {
	return slices.Contains([]string{"prompt", "query", "text", "content", "reference"}, key.Value)
}

// checkPair looks at the key at index i of a mapping's content, and at its value.
func checkPair(lines []string, mapping *yaml.Node, i int) error {
	key, value := mapping.Content[i], mapping.Content[i+1]
	if isProse(key) && yamlerr.HashInProse(lines, value) {
		return cutByComment(value)
	}
	if mistake, split := yamlerr.SplitNumber(mapping, i); split {
		return at(mistake.Line, mistake)
	}
	if i == 0 || mapping.Style&yaml.FlowStyle == 0 || !yamlerr.IsPlain(mapping.Content[i-1]) || !yamlerr.IsPlain(key) {
		return nil
	}
	// What follows a comma in a text becomes a key: one with no colon, or one of several words.
	hasColon := value.Value != "" || value.Kind != yaml.ScalarNode || strings.Contains(lines[min(key.Line, len(lines))-1], key.Value+":")
	if !hasColon || isProse(mapping.Content[i-2]) && strings.Contains(key.Value, " ") {
		return at(key.Line, fmt.Errorf("between braces, the comma before %.40q ends the value; put a text in quotes, and a list in [ ]", key.Value))
	}
	return nil
}

func yamlRow(item *yaml.Node) ([]byte, error) {
	if item.ShortTag() != "!!map" {
		return nil, at(item.Line, errors.New(`a row must have fields, such as "- {prompt: Say hello, expect: [small]}"`))
	}
	object, err := yamlObject(item, nil)
	if err != nil {
		return nil, err
	}
	row, err := encode(object)
	if err != nil {
		return nil, at(item.Line, errors.New("the row holds a value that JSON cannot, such as .nan; put it in quotes"))
	}
	return row, nil
}

// yamlObject reads the mapping at a path within a row.
func yamlObject(node *yaml.Node, path []string) (map[string]any, error) {
	var fields map[string]yaml.Node
	if err := node.Decode(&fields); err != nil {
		return nil, yamlError(nil, node.Line, err)
	}
	object := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := fields[name]
		var err error
		if object[name], err = yamlValue(&field, append(slices.Clip(path), name)); err != nil {
			return nil, err
		}
	}
	return object, nil
}

// yamlValue goes by the field's shape and not by the value's looks, so that the answer 1.10 and the region no stay text.
func yamlValue(node *yaml.Node, path []string) (value any, err error) {
	if node.Alias != nil {
		node = node.Alias
	}
	name, s := path[len(path)-1], shapeAt(path)
	switch {
	case node.ShortTag() == "!!null" && s == list:
		return nil, at(node.Line, fmt.Errorf("%s has no value; give it one, or [] for an empty list", name))
	case node.ShortTag() == "!!null":
	case node.Kind == yaml.MappingNode && s == members:
		return yamlObject(node, path)
	case (s == number || s == dollars) && node.ShortTag() == "!!float":
		err = node.Decode(&value) // Unlike a spreadsheet's, the point in 1.250 is surely for decimals.
	case node.Kind == yaml.ScalarNode && s != ignored && s != nested && s != members:
		if value, err = s.read(node.Value); err != nil {
			return nil, at(node.Line, misread(name, node.Value, err))
		}
	case node.Kind == yaml.SequenceNode && (s == list || s == text):
		items := []string{}
		err = node.Decode(&items)
		value = items
	default:
		err = node.Decode(&value)
	}
	if err != nil {
		return nil, yamlError(nil, node.Line, err)
	}
	return value, nil
}
