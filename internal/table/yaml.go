package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"osr/internal/yamlerr"
)

// readYAML reads documents that each hold a list of rows, or one row.
func readYAML(text []byte) ([]Row, error) {
	var rows []Row
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, yamlError(text, 1, err)
		}
		if err := keepText(&document); err != nil {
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

// keepText stops dates and keys from turning into what JSON does not have,
// a text from losing its end to a comment, and a number from losing its end to a comma.
func keepText(node *yaml.Node) error {
	if comment := node.LineComment; node.Kind == yaml.ScalarNode && node.Style == 0 && node.ShortTag() == "!!str" && len(comment) > 1 && comment[1] != ' ' {
		return at(node.Line, errors.New("the # here starts a comment; put the text in quotes, or a space after the #"))
	}
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.ShortTag() != "!!merge"
		if isKey {
			if mistake, split := yamlerr.SplitNumber(node, i); split {
				return at(mistake.Line, mistake)
			}
		}
		if isKey || child.Kind == yaml.ScalarNode && child.ShortTag() == "!!timestamp" {
			child.Tag = "!!str"
		}
		if err := keepText(child); err != nil {
			return err
		}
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
